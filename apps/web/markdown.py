"""Turns a maintainer's Markdown into HTML that is safe to put in a page."""

import nh3
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

_TAGS = {
    *("p", "br", "hr", "blockquote", "pre", "code", "ul", "ol", "li", "dl", "dt", "dd"),
    *("a", "b", "strong", "i", "em", "s", "del", "sub", "sup", "kbd", "details", "summary"),
    *("h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"),
}
_ATTRIBUTES = {
    "a": {"href", "title"},
    "ol": {"start"},
    "th": {"colspan", "rowspan"},
    "td": {"colspan", "rowspan"},
}


def render_markdown(text: str) -> SafeString:
    """Render Markdown with no script, style or form, and with links only to web pages and email addresses.

    Pages load nothing from other hosts, so a picture is left out. A relative link would lead nowhere, since
    the files that lay beside the text are not on the site, so it becomes plain text.
    """
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(text)
    for token in tokens:
        # The page has its own main heading.
        if token.tag == "h1":
            token.tag = "h2"
    html = nh3.clean(
        parser.renderer.render(tokens, parser.options, {}),
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        url_schemes={"http", "https", "mailto"},
        url_relative="deny",
        link_rel="nofollow noreferrer",
        # A wide table scrolls, and so must be reachable by the keyboard.
        set_tag_attribute_values={"table": {"tabindex": "0"}},
    )
    return mark_safe(html)
