import pytest

from owl_llm.reply.cleaning import read_reply

SCHOOL_LATEX = r"""
\ce{CO3^2-} ⟹ CO₃²⁻
\ce{PO43-} ⟹ PO₄³⁻
\ce{Fe^3+ + 3OH- -> Fe(OH)3 v} ⟹ Fe³⁺ + 3OH⁻ → Fe(OH)₃↓
\ce{NH4+ + NO3-} ⟹ NH₄⁺ + NO₃⁻
\ce{2Fe2+ + Cl2} ⟹ 2Fe²⁺ + Cl₂
\ce{2H2+O2=2H2O} ⟹ 2H₂+O₂=2H₂O
\ce{[Cu(NH3)4]^2+} ⟹ [Cu(NH₃)₄]²⁺
\ce{CuSO4.5H2O} ⟹ CuSO₄·5H₂O
\ce{CaCO3 ->[高温] CaO + CO2 ^} ⟹ CaCO₃ →(高温) CaO + CO₂↑
\ce{N2 + 3H2 <=>[催化剂][\Delta] 2NH3} ⟹ N₂ + 3H₂ ⇌(催化剂，Δ) 2NH₃
\ce{Zn - 2e- = Zn^2+} ⟹ Zn - 2e⁻ = Zn²⁺
\ce{H2(g) + 1/2O2(g)} ⟹ H₂(g) + (1/2)O₂(g)
\ce{Na+(aq)} ⟹ Na⁺(aq)
\ce{CH3-CH=CH-C#CH} ⟹ CH₃-CH=CH-C≡CH
\ce{C_nH_{2n+2}} ⟹ CₙH₂ₙ₊₂
\ce{^235_92U} ⟹ ²³⁵₉₂U
\mathrm{Cu^{2+}+2e^-=Cu} ⟹ Cu²⁺+2e⁻=Cu
\pu{8.314 J mol-1 K-1} ⟹ 8.314 J·mol⁻¹·K⁻¹
\pu{6.02e23 mol^-1} ⟹ 6.02×10²³ mol⁻¹
-1\dfrac12+3\tfrac{3}{4} ⟹ -1又1/2+3又3/4
5\frac{2}{7}x ⟹ (5又2/7)x
6\div1\frac{1}{2}\times3 ⟹ 6÷(1又1/2)×3
2\frac{x}{3} ⟹ 2(x/3)
\log_2\frac{1}{8} ⟹ log₂(1/8)
\sqrt{12}\frac{1}{2} ⟹ (√12)(1/2)
{\frac{1}{2}}^2 ⟹ (1/2)²
{x^2}^3 ⟹ (x²)³
\sqrt{x^2}\ne\sqrt{x}^2 ⟹ √(x²)≠(√x)²
2\sqrt[n]{a} ⟹ 2(ⁿ√a)
{a+b \over c} ⟹ (a+b)/c
{n \choose k} ⟹ C(n,k)
A\not\subset B ⟹ A⊄B
\left\{x\middle|x\not\in A\right\} ⟹ {x|x∉A}
p\land q\lor\lnot r ⟹ p∧q∨¬r
a\equiv b\pmod{3} ⟹ a≡b (mod 3)
\overset{\frown}{AB}=\widehat{CD} ⟹ 弧AB=弧CD
n\in\mathbb{N}^* ⟹ n∈ℕ*
\log_a x+v_{\max} ⟹ logₐ x+vₘₐₓ
\left\{\begin{array}{l}x+y=1\\x-y=3\end{array}\right. ⟹ {x+y=1；x-y=3}
\color{red}{x}=1\tag{2} ⟹ x=1 …(2)
"""


@pytest.mark.parametrize("row", SCHOOL_LATEX.strip().split("\n"))
def test_school_latex_keeps_its_meaning(row):
    latex, plain = row.split(" ⟹ ")
    assert read_reply(f"得${latex}$。", "OWL").text == f"得{plain}。"


def test_chemistry_needs_no_dollar_signs():
    assert read_reply(r"含有\ce{Al^3+}和 \ce{HCO3-}。", "OWL").text == "含有Al³⁺和 HCO₃⁻。"


def test_alleles_are_raised_beside_their_chromosomes():
    assert read_reply("$X^AX^{a}$ 和 $Z^bW$", "OWL").text == "XᴬXᵃ 和 ZᵇW"
