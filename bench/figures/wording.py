"""How numbers and text look, in tables and plots alike."""


def figure(value: float) -> str:
    """Three significant digits, or all of those before the point."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def printable(text: str) -> str:
    """One line that Markdown and XML can both hold."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)
