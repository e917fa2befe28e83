"""Results -> one offline HTML page on which a person checks and corrects them."""

from laser_hf.review.page import ReviewSummary, write_review

__all__ = ["ReviewSummary", "write_review"]
