"""Detects pages that are served with status 200 in place of the page that was asked for.

These are bot checks, consent pages, pages that need scripts, and disambiguation pages. Wording alone would
reject an article about captchas, and length alone a page of opening hours. So a block page must be short, and
must also have the wording or the markup of one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from selectolax.lexbor import LexborHTMLParser

from headway.evidence import Passage
from headway.reading.blocks import Block, tidy
from headway.reading.unreadable import Unreadable

_LONGEST_BLOCK_PAGE = 1500
_NOTICE_CHARS = 400
_BARE_CHARS = 200
_MOST_OPTIONS = 20

_CHALLENGE_MARKUP = (
    "#challenge-form,#challenge-running,#challenge-error-text,#cf-challenge-running,#cf-error-details,"
    '#px-captcha,#anubis_challenge,.anomaly-modal__title,form[action*="validateCaptcha"],'
    'iframe[src*="captcha-delivery.com"],iframe[src*="_Incapsula_Resource"]'
)
_CHALLENGE_TITLE = re.compile(
    r"(just a moment|one moment, please|attention required|access denied|robot check|are you a (robot|human)"
    r"|(human|bot) verification|security check|pardon our interruption|ddos-guard|403 forbidden"
    r"|access to this page has been denied|请稍候|安全验证|しばらくお待ちください|один момент)"
    r"[\s.…!?]*(\|.*)?"
)
# The words must start a sentence or follow "please", so that a text that only mentions them does not match.
_CHALLENGE_WORDS = re.compile(
    r"(^|[.!?\n] ?|please )("
    r"(verify(ing)?|confirm|prove|making sure) (that )?you( are|['’]re) (a human|human|not a (ro)?bot)"
    r"|checking (your browser|if the site connection is secure)|press (&|and) hold to confirm"
    r"|complete the (security check|captcha|following challenge)|enable javascript and cookies to continue"
    r"|our systems have detected unusual traffic)"
)
_CONSENT_WORDS = re.compile(
    r"before you continue|(we|this (web)?site|our partners) uses? cookies|we value your privacy"
    r"|(accept|enable|allow) (all )?cookies to|bevor sie (zu|fortfahren)|wir (verwenden|nutzen) cookies"
    r"|nous utilisons des cookies|(usamos|utilizamos) cookies|мы используем (файлы )?cookie"
)
_CONSENT_TOPIC = re.compile(r"cookie|consent|privacy|personali[sz]|accept|reject|partner|\bads\b|\bdat(a|en)")
_AGREE = re.compile(r"accept|agree|allow|consent|akzeptier|zustimm|acept|принять", re.IGNORECASE)
_NEEDS_SCRIPTS = re.compile(
    r"(please|you need to|you must) (enable|turn on|activate) javascript|(site|page|app) requires javascript"
    r"|javascript (is|must be) (required|disabled|enabled)|javascript ?を有効|启用 ?javascript"
)
_PLACEHOLDER = re.compile(r"\W*((loading|please wait|redirecting|読み込み中|加载中|로딩 중|загрузка)\W*)*")


@dataclass(frozen=True)
class PageFeatures:
    """Facts about a page's markup, noted before its scripts and controls are removed."""

    title: str
    has_scripts: bool
    has_article: bool  # it has an <article>, or a <textarea> as in a contact form
    has_empty_mount: bool  # it has an empty element that a JavaScript framework would fill
    has_challenge: bool
    asks_consent: bool
    is_disambiguation: bool

    @classmethod
    def of(cls, tree: LexborHTMLParser) -> Self:
        title = tree.head.css_first("title") if tree.head else None
        ids = {node.id: node for node in tree.css("div[id],table[id]")}
        mounts = [ids[name] for name in ("root", "app", "__next", "__nuxt") if name in ids]
        controls = tree.css("button,input")
        return cls(
            title=tidy(title.text()) if title else "",
            has_scripts=bool(tree.tags("script")),
            has_article=bool(tree.tags("article") or tree.tags("textarea")),
            has_empty_mount=any(not node.text(strip=True) for node in mounts),
            has_challenge=tree.css_first(_CHALLENGE_MARKUP) is not None,
            asks_consent=any(
                _AGREE.search(node.text() or node.attrs.get("value") or "") for node in controls
            ),
            is_disambiguation="disambigbox" in ids
            or "disambig" in ids
            or tree.css_first('meta[property="mw:PageProp/disambiguation"]') is not None,
        )

    def check(self, blocks: Sequence[Block]) -> None:
        """Raise Unreadable if these features and the blocks read from the page show a block page."""
        prose = [block.text for block in blocks if isinstance(block, Passage)]
        if self.is_disambiguation:
            options = "; ".join(line[:80] for line in "\n".join(prose).splitlines()[:_MOST_OPTIONS])
            raise Unreadable(
                f"This is a disambiguation page. Ask for one of its subjects: {options}", "empty"
            )
        if len(prose) < len(blocks) or sum(map(len, prose)) > _LONGEST_BLOCK_PAGE:
            return
        text = "\n".join(
            [*dict.fromkeys(block.section for block in blocks if block.section), *prose]
        ).casefold()
        if self._is_challenge(text):
            raise Unreadable("The site answered with a check for bots in place of the page.", "blocked")
        if self._is_consent_page(text):
            raise Unreadable("The site asks for consent to cookies in place of the page.", "blocked")
        if self._needs_scripts(text):
            raise Unreadable("The page is empty until its scripts run.", "empty", needs_browser=True)

    def _is_challenge(self, text: str) -> bool:
        titled = _CHALLENGE_TITLE.fullmatch(self.title.casefold()) is not None
        worded = _CHALLENGE_WORDS.search(text) is not None
        # A real page may have a captcha beside a form, or the title of a bot check, but it has more text.
        is_bare = len(text) < _BARE_CHARS or (worded and len(text) < _NOTICE_CHARS and not self.has_article)
        return self.has_challenge or titled + worded + is_bare >= 2

    def _is_consent_page(self, text: str) -> bool:
        if not self.asks_consent:
            return False
        sentences = [part for part in re.split(r"[.!?]\s|\n", text) if part]
        other = sum(len(s) for s in sentences if not (_CONSENT_TOPIC.search(s) or _CONSENT_WORDS.search(s)))
        return not text or (
            _CONSENT_WORDS.search(f"{self.title.casefold()} {text}") is not None and other < len(text) / 4
        )

    def _needs_scripts(self, text: str) -> bool:
        if not self.has_scripts or len(text) > _NOTICE_CHARS:
            return False
        text = text.removeprefix(self.title.casefold())
        asks = len(text) < _BARE_CHARS and _NEEDS_SCRIPTS.search(text) is not None
        return (
            (self.has_empty_mount and len(text) < _BARE_CHARS)
            or asks
            or _PLACEHOLDER.fullmatch(text) is not None
        )
