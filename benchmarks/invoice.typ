#let (sender, street, customer, details, items, sums, words, style, size) = json(bytes(sys.inputs.invoice))
#set page(numbering: "1 / 1")
#set text(size * 1pt)

#if style == 0 [
  #text(20pt, strong(sender)) \ #street
  #v(1cm)
  #grid(columns: (1fr, auto), [#words.at(4): \ #customer], table(columns: 2, stroke: none, ..details.flatten()))
  = #words.at(0)
] else if style == 1 [
  #align(right)[#strong(sender) \ #street]
  #v(1cm)
  #customer
  #v(1cm)
  = #words.at(0)
  #for (key, value) in details [#key: #value \ ]
] else [
  #align(center)[#text(16pt, sender) \ #street]
  = #words.at(0)
  #customer
  #table(columns: (1fr,) * 3, ..details.map(pair => strong(pair.at(0))), ..details.map(pair => pair.at(1)))
]

#table(
  columns: (1fr, auto, auto, auto), align: (left, right, right, right), stroke: (x: none, y: 0.3pt),
  table.header(..words.slice(5, 9).map(strong)), ..items.flatten(),
)
#align(right, table(
  columns: 2, stroke: none,
  words.at(9), sums.at(0), words.at(10), sums.at(1), strong(words.at(11)), strong(sums.at(2)),
))
#words.at(12)
