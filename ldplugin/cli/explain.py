"""`--why`, `--against` and `--html`."""

from ldplugin.result import Link
from ldplugin.staging import Staging


def explain(link: Link, why: list[str], against: str | None, html: str | None) -> str:
    """Writes the page, if one is asked for, and returns the text to print."""
    texts = []
    if why:
        from ldplugin.report.why import Explainer

        explainer = Explainer(link)
        texts += [explainer.answer(query) for query in why]
    if against is not None:
        from ldplugin.report.against import compare_with_binary

        texts.append(compare_with_binary(link, against))
    if html is not None:
        from ldplugin.report.page import format_page

        with Staging(html, [*link.resolved.paths, *([against] if against else [])]) as staging:
            staging.write(html, [format_page(link)])
        texts.append(f"wrote {html}\n")
    return "".join(f"\n{text}" for text in texts)
