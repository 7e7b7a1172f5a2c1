"""Any text as LaTeX that compiles with pdflatex, and no package."""

import re
import string
import unicodedata

_SPECIAL = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the \\ that ends a row, these two would be read as its arguments.
    "[": "{[}",
    "*": "{*}",
}
# Each character, and then its command.
_MATHEMATICS = """
    α alpha  β beta  γ gamma  δ delta  ε varepsilon  ζ zeta  η eta  θ theta  ι iota  κ kappa  λ lambda  μ mu
    ν nu  ξ xi  π pi  ρ rho  ς varsigma  σ sigma  τ tau  υ upsilon  φ varphi  χ chi  ψ psi  ω omega
    Γ Gamma  Δ Delta  Θ Theta  Λ Lambda  Ξ Xi  Π Pi  Σ Sigma  Υ Upsilon  Φ Phi  Ψ Psi  Ω Omega
    ≤ leq  ≥ geq  ≠ neq  ≈ approx  ≡ equiv  ∝ propto  ∼ sim  ≪ ll  ≫ gg  ± pm  ∓ mp  × times  ÷ div  · cdot
    √ surd  ∞ infty  ∂ partial  ∇ nabla  ∑ Sigma  ∏ Pi  ℓ ell  † dagger  • bullet  ★ star
    → rightarrow  ← leftarrow  ↔ leftrightarrow  ↑ uparrow  ↓ downarrow  ⇒ Rightarrow
    ∈ in  ⊂ subset  ⊆ subseteq  ∪ cup  ∩ cap  ∧ wedge  ∨ vee  ¬ neg  ∅ emptyset
"""
_LETTERS = "ß ss  æ ae  Æ AE  œ oe  Œ OE  ø o  Ø O  ł l  Ł L  ı i  … ldots"
_COMMAND = re.compile(r"(\S) (\w+)")
_KNOWN = {
    **_SPECIAL,
    **{sign: rf"\ensuremath{{\{name}}}" for sign, name in _COMMAND.findall(_MATHEMATICS)},
    **{letter: rf"{{\{name}}}" for letter, name in _COMMAND.findall(_LETTERS)},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),  # Greek letters that look Latin
    **{"–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''", "\N{FRACTION SLASH}": "/"},
    **{"−": r"\ensuremath{-}", "°": r"\ensuremath{^\circ}", "′": r"\ensuremath{'}"},
}
_ACCENTS = {  # by the Unicode name of the mark
    **{"GRAVE ACCENT": "`", "ACUTE ACCENT": "'", "CIRCUMFLEX ACCENT": "^", "TILDE": "~", "MACRON": "="},
    **{"BREVE": "u", "DOT ABOVE": ".", "DIAERESIS": '"', "RING ABOVE": "r", "CARON": "v", "CEDILLA": "c"},
}
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def latex_text(text: str) -> str:
    pieces = re.split("(?<=-)(?=-)", unicodedata.normalize("NFC", text))  # two hyphens would make a dash
    return "{}".join("".join(map(_character, piece)) for piece in pieces)


def _character(character: str) -> str:
    if character in _KNOWN or character.isascii():
        return _KNOWN.get(character, character)
    plain = unicodedata.normalize("NFKD", character)
    if plain == character:  # the basic fonts lack it, and its number at least keeps names apart
        return rf"\texttt{{U+{ord(character):04X}}}"
    if script := _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0]):
        return rf"\ensuremath{{{script}{{\mathrm{{{latex_text(plain)}}}}}}}"
    accent = _ACCENTS.get(unicodedata.name(plain[-1], "").removeprefix("COMBINING "))
    if accent and len(plain) == 2 and plain[0] in string.ascii_letters:
        return f"\\{accent}{{{plain[0]}}}"
    return "".join(_character(part) for part in plain if not unicodedata.combining(part))
