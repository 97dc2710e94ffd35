"""Removes from a web page what is hidden, and boilerplate such as navigation and cookie notices."""

from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

_NEVER_TEXT = (
    "script,style,template,noscript,svg,iframe,canvas,audio,video,select,dialog,rt,rp,annotation,"
    '[hidden]:not([hidden="until-found"])'
)
_STYLED = '[style*="none" i],[style*="hidden" i]'
_COMMENTS = (
    ":is(div,section,aside,ol,ul,li,article):is(#comments,#disqus_thread,.comments,.comment,.comments-area,"
    '.comments-section,.comment-list,.commentlist,.comment-body,[itemprop="comment"],[itemtype$="/Comment"])'
)
_REPLY_FORMS = "#respond,.comment-respond,.comment-form"
_MAY_BE_BOILERPLATE = "nav,footer,header,aside,[role],[class]:not(a,td,th,tr,img),div[id],ul[id],table[id]"
_NAVIGATION_ROLES = {
    "navigation",
    "banner",
    "contentinfo",
    "search",
    "menu",
    "menubar",
    "dialog",
    "alertdialog",
}
# Class names and ids from MediaWiki, which serves most pages that a search opens, and for screen-reader text.
_BOILERPLATE_NAMES = set(
    """navbox vertical-navbox navbar toc catlinks mw-editsection mw-jump-link mw-indicators mw-portlet
    vector-dropdown printfooter noprint reflist mw-references-wrap sortkey ambox hatnote dablink rellink
    sistersitebox sr-only visually-hidden screen-reader-text skip-link""".split()  # noqa: SIM905
)
# Elements with these names are removed only if they are mostly links, since a restaurant's menu is content.
_MENU_NAMES = set(
    """nav navigation menu main-menu topnav sidebar header footer site-header site-footer breadcrumb
    breadcrumbs pagination related related-posts related-articles share social""".split()  # noqa: SIM905
)
_SIGN_UP_NAMES = {"newsletter", "newsletter-signup", "subscribe"}
_LONGEST_SIGN_UP = 200
_CONSENT_NAMES = ("cookie", "consent", "onetrust", "gdpr")
_LONGEST_NOTICE = 2000


def visible(tree: LexborHTMLParser) -> LexborNode:
    """The body without scripts, controls, hidden text and footnote marks."""
    body = _body(tree)
    _drop(body.css(_NEVER_TEXT), body)
    _drop((node for node in body.css("button") if not _is_label(node)), body)
    _drop(filter(_is_hidden, body.css(_STYLED)), body)
    _drop(filter(_is_footnote_mark, body.css("sup")), body)
    return body


def content_of(tree: LexborHTMLParser) -> LexborNode:
    """The visible part of a page, without its site's navigation and notices."""
    body = _body(tree)
    _drop(filter(_is_boilerplate, body.css(_MAY_BE_BOILERPLATE)), body)
    _drop(filter(_is_mostly_links, body.css("header ul")), body)
    body = visible(tree)
    mains = body.css('main,[role="main"]')
    return mains[0] if len(mains) == 1 and 4 * _size(mains[0]) >= _size(body) else body


def has_hidden_text(tree: LexborHTMLParser) -> bool:
    hidden = [*tree.css('[hidden]:not([hidden="until-found"])'), *filter(_is_hidden, tree.css(_STYLED))]
    return any(map(_size, hidden))


def take_comments(tree: LexborHTMLParser) -> list[str]:
    """Remove the readers' comments from a page, and return their markup."""
    body = _body(tree)
    _drop(body.css(_REPLY_FORMS), body)
    taken = []
    inside: set[int] = set()
    for node in body.css(_COMMENTS):
        if node.mem_id not in inside and not _holds_content(node) and not _is_inside(node, ("pre", "code")):
            inside.update(inner.mem_id for inner in node.css(_COMMENTS))
            taken.append(node)
    markup = [node.html or "" for node in taken]
    _drop(taken, body)
    return markup


def _body(tree: LexborHTMLParser) -> LexborNode:
    return tree.body or tree.create_node("body")  # A frameset has no body.


def _is_label(button: LexborNode) -> bool:
    """Whether a button holds content: the name of a sortable column, or a question that expands."""
    return _is_inside(button, ("th", "dt", "h2", "h3", "h4", "h5", "h6"))


def _drop(nodes: Iterable[LexborNode], root: LexborNode) -> None:
    for node in reversed(list(nodes)):
        if node.mem_id != root.mem_id:
            node.decompose(recursive=False)


def _is_hidden(node: LexborNode) -> bool:
    style = node.attrs.sget("style").lower().replace(" ", "")
    return "display:none" in style or "visibility:hidden" in style


def _is_footnote_mark(node: LexborNode) -> bool:
    return node.text().lstrip().startswith("[") or node.css_first('a[href*="#"]') is not None


def _is_boilerplate(node: LexborNode) -> bool:
    tag, attributes = node.tag, node.attributes
    label = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower()
    names = label.split()
    if (
        tag == "nav"
        or attributes.get("role") in _NAVIGATION_ROLES
        or not _BOILERPLATE_NAMES.isdisjoint(names)
    ):
        return not _holds_content(node)
    if tag == "ol":
        return "references" in names
    if not _SIGN_UP_NAMES.isdisjoint(names) and _size(node) < _LONGEST_SIGN_UP:
        return not _holds_content(node)
    if tag == "footer":
        return not _is_inside(node, ("article", "blockquote", "figure", "section", "main"))
    if tag in ("header", "aside") or not _MENU_NAMES.isdisjoint(names):
        return not _holds_content(node) and _is_mostly_links(node)
    if tag in ("div", "section") and any(name in label for name in _CONSENT_NAMES):
        return (
            node.css_first("button") is not None
            and _size(node) < _LONGEST_NOTICE
            and not _holds_content(node)
        )
    return False


def _is_mostly_links(node: LexborNode) -> bool:
    return 2 * sum(map(_size, node.css("a"))) > _size(node)


def _holds_content(node: LexborNode) -> bool:
    return node.css_first("main,h1") is not None


def _is_inside(node: LexborNode, tags: tuple[str, ...]) -> bool:
    parent = node.parent
    while parent is not None and parent.tag not in tags:
        parent = parent.parent
    return parent is not None


def _size(node: LexborNode) -> int:
    return len(node.text(strip=True))
