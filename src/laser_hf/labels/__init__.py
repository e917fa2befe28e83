"""Known values and Label Studio exports -> entities; dates and amounts."""

from laser_hf.labels.labelled import Labelled, LabelledDocument, read_labelled
from laser_hf.labels.values import ValueFormat, is_right, letters_and_digits

__all__ = ["Labelled", "LabelledDocument", "ValueFormat", "is_right", "letters_and_digits", "read_labelled"]
