"""One module a page, in the order of the navigation bar."""

from explorer.web.page import Page
from explorer.web.pages import data, explore, train, validate

PAGES: dict[str, Page] = {
    "explore": explore.PAGE,
    "validate": validate.PAGE,
    "data": data.PAGE,
    "train": train.PAGE,
}
