"""One module a page, in the order of the navigation bar."""

from explorer.web.page import Page
from explorer.web.pages import compare, data, explore, optimise, train, validate

PAGES: dict[str, Page] = {
    "explore": explore.PAGE,
    "compare": compare.PAGE,
    "optimise": optimise.PAGE,
    "validate": validate.PAGE,
    "data": data.PAGE,
    "train": train.PAGE,
}
