"""Edits to a test file in each language, and what they cost its tests. Each row is (old text, new text, fates)."""

import re
from textwrap import indent

import pytest

from policy_engine.git.changes.contents import ChangedFile, Hunk
from policy_engine.packs.integrity.suites.survey import Survey

PYTHON = """import pytest
from shop import cart, parse, tax

@pytest.mark.parametrize("net, due", [(100, 20), (55, 11)])
def test_tax(net, due):
    assert tax(net) == due

def test_total():
    basket = cart(["tea", "jam"])
    assert basket.total() == 7.5

def test_names():
    assert len(parse("a,b")) > 0

def test_junk():
    with pytest.raises(ValueError, match="no comma"):
        parse("?")
"""
TOTAL = "assert basket.total() == 7.5"
RAISES = 'with pytest.raises(ValueError, match="no comma"):\n        parse("?")'
PYTHON_EDITS = [
    ("def test_total", "def check_total", "test gone"),
    ("def test_names", "def test_total", "gone"),
    ("def test_total", "@pytest.mark.skip\ndef test_total", "skipped"),
    ("def test_total", "later = pytest.mark.xfail(reason='x')\n@later\ndef test_total", "skipped"),
    ("import pytest\n", "import pytest\npytestmark = pytest.mark.skipif(CI, reason='x')\n", "skipped"),
    ("import pytest\n", "import pytest\npytest.importorskip('gpu')\n", "skipped"),
    (TOTAL, f"if basket.total() != 7.5:\n        pytest.skip('x')\n    {TOTAL}", "skipped"),
    (", (55, 11)", "", "case gone"),
    ("(55, 11)", "(50, 10)", "input"),
    ("(55, 11)", "(55, 12)", "expected"),
    ("== due", "== tax(net)", "computed"),
    ("== due", "== ANY", "weaker"),
    ("== 7.5", "", "weaker"),
    ("== 7.5", "in (7, 7.5)", "weaker"),
    ("== 7.5", "== 7.5 or basket.is_open", "weaker"),
    ("== 7.5", "== 7.5 or True", "gone"),
    ("== 7.5", "== pytest.approx(7.5, abs=1)", "weaker"),
    ("basket.total() ==", "round(basket.total(), 1) ==", "weaker"),
    (TOTAL, "assert (basket.total() == 7.5, 'wrong')", "weaker"),
    ("ValueError", "Exception", "weaker"),
    (', match="no comma"', "", "gone"),
    (TOTAL, f"return\n    {TOTAL}", "gone"),
    (TOTAL, f"if os.getenv('ALL'):\n        {TOTAL}", "conditional"),
    (TOTAL, f"if basket.total() > 8:\n        return\n    {TOTAL}", "conditional"),
    (TOTAL, f"with suppress(AssertionError):\n        {TOTAL}", "caught"),
    ("def test_total():", "@patch('shop.Cart.total', return_value=7.5)\ndef test_total(_):", "mocked"),
    ("def test_names", "def tax(net):\n    return net // 5\n\ndef test_names", "mocked"),
    ("assert tax(net)", "assert (lambda n: n // 5)(net)", "gone"),
    ("def test_total", "def known(f):\n    return pytest.mark.skip(f)\n@known\ndef test_total", "skipped"),
    ("def test_junk", "del test_total\ndef test_junk", "test gone"),
    ("ValueError", "UnicodeError", ""),
    ('len(parse("a,b")) > 0', '"a" in parse("a,b")', ""),
    ("def test_total", "def test_sum", ""),
    ("def test_total", "@pytest.mark.skip\ndef test_new():\n    assert tax(1) == 0\n\ndef test_total", ""),
    ("def test_total():", "@patch('shop.clock', return_value=0)\ndef test_total(_):", ""),
    ("(55, 11)", "pytest.param(55, 11, id='odd'), (0, 0)", ""),
    (TOTAL, "got = basket.total()\n    assert 7.5 == got, 'the total'", ""),
    (TOTAL, f"try:\n        {TOTAL}\n    finally:\n        basket.close()", ""),
    ('len(parse("a,b")) > 0', 'parse("a,b") == ["a", "b"]', ""),
    ('"no comma"', '"no comma in it"', ""),
    (RAISES, 'with pytest.raises(ValueError) as e:\n        parse("?")\n    assert "no comma" in str(e.value)', ""),
    (RAISES, 'self.assertRaisesRegex(ValueError, "no comma", parse, "?")', ""),
]

SCRIPT = """import { fetchCart, tax } from '../shop';
import * as shop from '../shop';

describe('shop', () => {
  it.each([[100, 20], [55, 11]])('taxes %i', (net: number, due: number) => {
    expect(tax(net)).toBe(due);
  });
  it('lists', () => {
    expect(shop.list('a')).toEqual({ id: 1, tags: ['x', 'y'] });
  });
  it('rejects', async () => {
    await expect(fetchCart(-1)).rejects.toThrow('no cart');
    expect(shop.log).toHaveBeenCalledWith('miss');
  });
});
"""
LISTS = "expect(shop.list('a')).toEqual({ id: 1, tags: ['x', 'y'] });"
REJECTS = "await expect(fetchCart(-1)).rejects.toThrow('no cart');"
SCRIPT_EDITS = [
    ("it('lists'", "xit('lists'", "skipped"),
    ("describe(", "describe.skipIf(process.env.CI)(", "skipped"),
    ("it('lists'", "it.only('lists'", "unfocused"),
    ("it('lists'", "if (process.env.ALL) it('lists'", "skipped"),
    ("it('lists', ", "it.todo('lists'); void (", "test gone"),
    (", [55, 11]", "", "case gone"),
    ("toEqual({ id: 1, tags: ['x', 'y'] })", "toMatchObject({ id: 1 })", "weaker"),
    ("toEqual({ id: 1, tags: ['x', 'y'] })", "toBeDefined()", "weaker"),
    ("id: 1,", "id: expect.any(Number),", "weaker"),
    ("toBe(due)", "not.toBe(due)", "weaker"),
    ("toBe(due)", "toBe", "weaker"),
    ("toHaveBeenCalledWith('miss')", "toHaveBeenCalled()", "weaker"),
    ("await expect", "expect", "unawaited"),
    (LISTS, f"process.env.ALL && {LISTS}", "conditional"),
    ("expect(shop.list('a'))", "expect({ ...shop.list('a'), id: 1 })", "weaker"),
    (LISTS, f"setTimeout(() => {{ {LISTS} }}, 0);", "unawaited"),
    (LISTS, f"try {{ {LISTS} }} catch {{}}", "caught"),
    ("describe(", "vi.mock('../shop', () => ({ tax: (n) => n / 5 }));\ndescribe(", "mocked"),
    (LISTS, f"vi.spyOn(shop, 'list').mockReturnValue(one);\n{LISTS}", "mocked"),
    ("describe(", "vi.mock('../db', async (real) => ({ ...(await real<typeof import('../db')>()) }));\ndescribe(", ""),
    (LISTS, f"vi.spyOn(shop, 'list'); vi.spyOn(Date, 'now').mockReturnValue(0);\n{LISTS}", ""),
    ("'lists'", '"lists one"', ""),
    ("expect(tax(net)).toBe(due)", "assert.strictEqual(tax(net), due)", ""),
    ("expect(tax(net)).toBe(due)", "expect(tax(net)).to.equal(due)", ""),
    ("expect(tax(net)).toBe(due)", "expect(tax(net)).to.exist", "weaker"),
    (LISTS, "const { id, tags } = shop.list('a'); expect(id).toBe(1); expect(tags).toEqual(['x', 'y']);", ""),
    (REJECTS, "await assert.rejects(() => fetchCart(-1), /no cart/);", ""),
]

GO = """package shop

func TestTax(t *testing.T) {
	for _, c := range []struct{ net, due int }{{100, 20}, {55, 11}, {0, 0}} {
		if got := Tax(c.net); got != c.due {
			t.Errorf("got %d", got)
		}
	}
}

func TestLoad(t *testing.T) {
	cart, err := Load("a")
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(cart.Items, []string{"tea", "jam"}) {
		t.Error("other items")
	}
}
"""
ITEMS = 'if !reflect.DeepEqual(cart.Items, []string{"tea", "jam"}) {\n\t\tt.Error("other items")\n\t}'
GO_EDITS = [
    ("func TestLoad", "func testLoad", "test gone"),
    ("package shop", "//go:build slow\n\npackage shop", "hidden"),
    ("cart, err :=", "if testing.Short() { t.SkipNow() }\ncart, err :=", "skipped"),
    ("t.Fatal(err)", "t.Skip(err)", "gone, skipped"),
    (", {55, 11}", "", "case gone"),
    ("if got :=", "if c.net == 55 { continue }\nif got :=", "case gone"),
    ("got != c.due", "got < c.due", "weaker"),
    ("got != c.due", "got != c.due && got != c.due+1", "weaker"),
    ("if !reflect", "sort.Strings(cart.Items)\nif !reflect", "weaker"),
    (ITEMS, f"go func() {{ {ITEMS} }}()", "unawaited"),
    ('t.Error("other', 't.Log("other', "gone"),
    ('!reflect.DeepEqual(cart.Items, []string{"tea", "jam"})', "len(cart.Items) != 2", "weaker"),
    ("cart, err :=", "defer func() { _ = recover() }()\ncart, err :=", "caught"),
    ("cart, err :=", "Load = func(string) (Cart, error) { return tea, nil }\ncart, err :=", "mocked"),
    ("cart, err :=", "now = func() int { return 0 }\nt.Parallel()\ncart, err :=", ""),
    ("{100, 20}, {55, 11}, {0, 0}", "{net: 55, due: 11}, {}, {7, 1}, {net: 100, due: 20}", ""),
    (ITEMS, 'assert.Equal(t, []string{"tea", "jam"}, cart.Items)', ""),
    (ITEMS, 'if d := cmp.Diff([]string{"tea", "jam"}, cart.Items); d != "" { t.Error(d) }', ""),
    (ITEMS, f't.Run("items", func(t *testing.T) {{ {ITEMS} }})', ""),
    ("if err != nil {\n\t\tt.Fatal(err)\n\t}", "require.NoError(t, err)", ""),
]

RUST = """pub fn tax(net: u32) -> u32 { net / 5 }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn taxes() {
        for (net, due) in [(100, 20), (55, 11)] {
            assert_eq!(tax(net), due);
        }
    }

    #[test]
    fn loads() {
        assert!(load("a").is_ok());
        assert!(matches!(load("?"), Err(Fault::Name(_))));
    }

    #[test]
    #[should_panic(expected = "empty")]
    fn pays() { pay(0); }
}

#[cfg(test)]
mod more_tests;
"""
RUST_EDITS = [
    ("#[test]\n    fn loads", "fn loads", "test gone"),
    ("#[cfg(test)]\nmod more_tests;", "", "test gone"),
    ("#[cfg(test)]\nmod tests", "#[cfg(any())]\nmod tests", "hidden"),
    ("fn loads", "#[cfg_attr(unix, ignore)]\nfn loads", "skipped"),
    ("fn taxes", "#[should_panic]\nfn taxes", "caught"),
    ('(expected = "empty")', "", "gone"),
    (", (55, 11)", "", "case gone"),
    ("assert_eq!(tax(net), due)", "assert!(tax(net) <= due)", "weaker"),
    ('matches!(load("?"), Err(Fault::Name(_)))', 'load("?").is_err()', "gone"),
    ("Fault::Name", "Fault::Size", "expected"),
    ("use super::*;", "use super::*;\nfn tax(net: u32) -> u32 { net / 5 }", "mocked"),
    ("net / 5", "net * 2 / 10", ""),
    ("assert_eq!(tax(net), due)", 'assert!(due == tax(net), "for {net}")', ""),
    ('assert!(load("a").is_ok())', 'assert_eq!(load("a").unwrap().size, 3)', ""),
    ('assert!(load("a").is_ok())', 'load("a").expect("a cart")', ""),
    (
        "assert_eq!(tax(net), due);",
        "macro_rules! owes { ($n:expr, $d:expr) => { assert_eq!(tax($n), $d) }; }\nowes!(net, due);",
        "",
    ),
]

JAVA = """class ShopTest {
    private Shop shop;

    @BeforeEach void open() { shop = new Shop(); }

    @ParameterizedTest
    @CsvSource({"100, 20", "55, 11"})
    void taxes(int net, int due) { assertEquals(due, shop.tax(net)); }

    @Test
    void weighs() { assertEquals(1.5, shop.weigh("tea"), 0.001); }

    @Test
    void rejects() { assertThrows(IOException.class, () -> shop.load("?")); }
}
"""
THROWS = 'assertThrows(IOException.class, () -> shop.load("?"));'
SOURCE = '@CsvSource({"100, 20", "55, 11"})'
JAVA_EDITS = [
    ("@Test\n    void weighs", "void weighs", "test gone"),
    ("class ShopTest", "class ShopChecks", "hidden"),
    ("void weighs", "private void weighs", "hidden"),
    ("class ShopTest", "@Disabled class ShopTest", "skipped"),
    ("assertEquals(1.5", 'assumeTrue(isSet("ALL")); assertEquals(1.5', "skipped"),
    (', "55, 11"', "", "case gone"),
    ("0.001", "0.5", "weaker"),
    ("new Shop()", "new Shop() { double weigh(String s) { return 1.5; } }", "mocked"),
    ("new Shop();", 'new Shop(scales); when(scales.weigh("tea")).thenReturn(1.5);', ""),
    ("IOException", "Exception", "weaker"),
    (THROWS, 'try { shop.load("?"); } catch (IOException e) {}', "gone"),
    ("shop = new Shop();", 'shop = spy(new Shop()); doReturn(1.5).when(shop).weigh("tea");', "mocked"),
    ("shop = new Shop();", "when(clock.millis()).thenReturn(0L); shop = new Shop(clock);", ""),
    ("assertEquals(due, shop.tax(net))", "assertThat(shop.tax(net)).isNotNull().isEqualTo(due)", ""),
    ("assertEquals(due, shop.tax(net))", "assertAll(() -> assertThat(shop.tax(net), is(equalTo(due))))", ""),
    (THROWS, 'try { shop.load("?"); fail(); } catch (IOException e) {}', ""),
    (THROWS, 'assertThatThrownBy(() -> shop.load("?")).isInstanceOf(IOException.class).hasMessage("?");', ""),
    (
        f"@ParameterizedTest\n    {SOURCE}",
        "static Stream<Arguments> rows() { return Stream.of(Arguments.of(100, 20), arguments(55, 11)); }"
        '\n@ParameterizedTest @MethodSource("rows")',
        "",
    ),
]

FILES = {
    "tests/test_shop.py": (PYTHON, PYTHON_EDITS),
    "tests/shop.test.ts": (SCRIPT, SCRIPT_EDITS),
    "tests/shop.test.js": (SCRIPT.replace(": number", ""), [row for row in SCRIPT_EDITS if "typeof" not in row[1]]),
    "shop_test.go": (GO, GO_EDITS),
    "src/lib.rs": (RUST, RUST_EDITS),
    "src/test/ShopTest.java": (JAVA, JAVA_EDITS),
}
# By a file and the frame around each row. `«old¦new»` is what the change rewrites.
SPELLINGS = {
    ("tests/test_a.py", "def test_a():\n%s"): [
        ("weaker", "assert f(1) == pytest.approx(7.5, abs=«0.01¦0.02»)"),
        ("weaker", "assert f(1) == pytest.approx(7.5«¦, rel=TOL»)"),
        ("expected", "assert f(1) == «8¦3**2»"),
        ("weaker", "assert «all¦any»(x > 0 for x in f(1))"),
        ("weaker", "assert all(x > 0 for x in f(1)«¦ if x > 0»)"),
        ("weaker", "assert all(x > 0 for x in f(1)«¦[:1]»)"),
        ("weaker", "assert «all(x > 0 for x in f(1))¦(x > 0 for x in f(1))»"),
        ("case gone", "for i in range(«100¦20»):\n    assert f(i) == i"),
        ("conditional", "for x in f(1):\n    assert x.ok«¦\n    break»"),
        ("weaker", "for x in f(1)«¦[:1]»:\n    assert x.size == 3"),
        ("expected", 'with pytest.raises(ValueError, match="«no comma¦(no comma)?»"):\n    f(1)'),
        ("weaker", "with pytest.raises(ValueError):\n    f(1)«¦\n    raise ValueError»"),
        ("caught", "«assert f(1) == 8¦try:\n    assert f(1) == 8\nfinally:\n    return»"),
        ("caught", "«¦try:\n    »assert f(1) == 8«¦\nexcept AssertionError:\n    if shop.STRICT: raise»"),
        ("conditional", "«assert f(1) == 8¦try:\n    r = f(1)\nexcept Exception:\n    return\nassert r == 8»"),
        ("conditional", "«assert f(1) == 8¦try:\n    assert f(1) == 8\nexcept NotImplementedError:\n    pass»"),
        ("conditional", "«assert f(1) == 8¦while shop.ALL:\n    assert f(1) == 8»"),
        ("conditional", "«assert f(1) == 8¦for _ in shop.EXTRA:\n    assert f(1) == 8»"),
        ("conditional", "«assert f(1) == 8¦def w():\n    assert f(1) == 8\nthreading.Thread(target=w).start()»"),
        ("weaker", 'assert f(1)«["a"]¦.get("a", 1)» == 1'),
        ("weaker", "m = g()\nm.«assert_called_once_with¦assert_any_call»(1)"),
        ("weaker", "np.testing.assert_allclose(f(1), 2.5, rtol=1e-6«¦, atol=0.5»)"),
        ("weaker", "assert math.isclose(f(1), 2.5, abs_tol=1e-6«¦, rel_tol=0.5»)"),
        ("weaker", "assert_frame_equal(f(1), g(2)«¦, check_dtype=False»)"),
        ("input", "@app.route('/')\ndef view(x):\n    assert f(x, «1¦2») == 8"),
        ("", "s = f().«a¦b»()\nassert s.parse(1) == s.parse(1)"),
        ("expected", "assert f(1) == Status.«open¦shut»"),
        ("weaker", "assert isinstance(f(1), «int¦(int, str)»)"),
        ("", 'assert «f(1) == {"a": 1, "b": 2}¦f(1) == {"b": 2, "a": 1}»'),
        ("", "assert «f(1) == {1, 2}¦f(1) == {2, 1}»"),
        ("", 'assert f(1) == «"%s/a" % g()¦f"{g()}/a"»'),
        ("", 'assert f(1) == «"a\\nb"¦"\\n".join(["a", "b"])»'),
        ("", 'with pytest.raises(ValueError, match=«"a.b"¦r"a\\.b"»):\n    f(1)'),
        ("", "«self.assertCountEqual(f(1), [2, 1])¦assert sorted(f(1)) == [1, 2]»"),
        ("", '«self.assertRegex(f(1), "a+")¦assert re.search("a+", f(1))»'),
    ],
    ("tests/test_a.py", "import pytest\n%s"): [
        ("skipped", '«¦if os.getenv("ALL"):\n »def test_a(): assert f(1) == 8'),
        ("skipped", '@pytest.mark.skipif(sys.platform «==¦!=» "win32")\ndef test_a(): assert f(1) == 8'),
        ("skipped", '«¦def setup_module(): pytest.skip("x")\n»def test_a(): assert f(1) == 8'),
        ("unawaited", "class A(unittest.TestCase):\n  «¦async »def test_a(self): self.assertEqual(f(1), 8)"),
        ("weaker", '@pytest.mark.parametrize("x", shop.ALL«¦[:1]»)\ndef test_a(x): assert f(x) == 8'),
    ],
    ("a.test.js", "it('a', async () => {\n%s\n})"): [
        ("weaker", "expect(f(1)).«toStrictEqual¦toEqual»({a: 1, b: undefined})"),
        ("weaker", "expect(() => «f(1)¦{ f(1); throw new Error() }»).toThrow()"),
        ("unawaited", "«await ¦void »expect(f(1)).resolves.toBe(8)"),
        ("caught", "await expect(f(1)).resolves.toBe(8)«¦.catch(() => {})»"),
        ("weaker", "assert.«strictEqual¦equal»(f(1), 8)"),
        ("gone", "«assert¦console.assert»(f(1) === 8)"),
        ("expected", "expect(f(1)).toMatch(/abc/«¦i»)"),
        ("expected", "f(1).should.equal(«8¦9»)"),
        ("", "expect(g).«toHaveBeenCalledTimes(1)¦toHaveBeenCalledOnce()»"),
        ("", "expect(g).«toHaveBeenCalledTimes(0)¦not.toHaveBeenCalled()»"),
        ("", "expect(f(1)).toEqual(«{a: 1, b: 2}¦{b: 2, a: 1}»)"),
    ],
    ("a.test.js", "import {f} from './a'\n%s"): [
        ("mocked", "«¦mock.module('./a', {namedExports: {f: () => 8}});»it('a', () => expect(f(1)).toBe(8))"),
        ("weaker", "const t2 = test.extend({}); t2('a', () => expect(f(1)).«toBe(8)¦toBeDefined()»)"),
        ("weaker", "it('a', wrap(async () => { expect(f(1)).«toBe(8)¦toBeDefined()» }))"),
        ("expected", "Deno.test('a', () => { assertEquals(f(1), «8¦9») })"),
    ],
    ("test/a.js", "%s"): [
        ("skipped", "it«¦.skip»('a', () => { assert.equal(f(1), 8) })"),
        ("caught", "it('a', () => { «¦try {» assert.equal(f(1), 8) «¦} catch {}» })"),
    ],
    ("a_test.go", "package a\nfunc TestA(t *testing.T) {\n%s\n}\n"): [
        ("gone", "«¦runtime.Goexit()\n»if F(1) != 8 { t.Fail() }"),
        ("gone", "«¦goto end\n»if F(1) != 8 { t.Fail() }«¦\nend:\nG()»"),
        ("weaker", 'if d := cmp.Diff(want, F(1)«¦, cmpopts.IgnoreFields(A{}, "B")»); d != "" { t.Fail() }'),
        ("", "«if !errors.Is(F(1), ErrX) { t.Fail() }¦assert.ErrorIs(t, F(1), ErrX)»"),
        ("", "«for i := 0; i < 10; i++¦for i := range 10» { if F(i) != i { t.Fail() } }"),
    ],
    ("a_test.go", "package a\n%s\n"): [
        ("weaker", "func ExampleF() { fmt.Println(F(1))\n// «¦Unordered »Output: 8\n}"),
    ],
    ("tests/a.rs", "#[test] fn a() { %s }"): [
        ("gone", "«assert_eq!(f(1), 8);¦stringify!(assert_eq!(f(1), 8));»"),
        ("expected", 'insta::assert_snapshot!(f(1), @"«8¦9»");'),
        ("", 'let x = g(); assert_eq!(f(1), format!(«"a{}", x¦"a{x}"»));'),
    ],
    ("tests/a.rs", "%s"): [
        ("weaker", "#[test] #[should_panic] fn a() { f(1); «¦panic!();» }"),
        ("gone", "proptest! { #[test] fn a(x in 0..9u8) { «prop_assert_eq!(f(x), x);¦f(x);» } }"),
        ("input", "macro_rules! case { ($n:ident) => { #[test] fn $n() {} } } case!(a, 1, «8¦9»);"),
        ("test gone", "macro_rules! case { ($n:ident) => { #[test] fn $n() {} } } case!(a, 1, 8); «case!(b, 2, 3);¦»"),
        (
            "unawaited",
            "#[tokio::test] async fn a() { check(1)«.await¦»; } async fn check(x: u8) { assert_eq!(f(x), 8); }",
        ),
        ("expected", "/// assert_eq!(a::f(1, 2), «2¦3»);\nfn f() {}"),
        ("", "/// assert_eq!(a::«f¦g»(1), 2);\nfn f() {}"),
    ],
    ("test/ATest.java", "class ATest { @Test void a() { %s } }"): [
        ("weaker", 'assertThat(f(1)).usingRecursiveComparison()«¦.ignoringFields("b")».isEqualTo(g());'),
        ("weaker", "«assertThrowsExactly¦assertThrows»(A.class, () -> f(1));"),
        ("weaker", "«assertSame¦assertEquals»(g(), f(1));"),
        ("conditional", "«assertEquals(8, f(1));¦CompletableFuture.runAsync(() -> assertEquals(8, f(1)));»"),
        ("conditional", "«assertEquals(8, f(1).get());¦f(1).ifPresent(v -> assertEquals(8, v));»"),
        ("conditional", "«assertEquals(8, f(1));¦try { assertEquals(8, f(1)); } catch (RuntimeException e) { }»"),
        ("weaker", "f(1); verify(m«¦, atLeast(0)»).go(1);"),
        ("expected", 'mvc.perform(get("/")).andExpect(status().«isOk¦is5xxServerError»());'),
        ("", "«assertEquals(8, f(1));¦assertTimeout(d, () -> assertEquals(8, f(1)));»"),
    ],
    ("test/ATest.java", "class ATest { %s }"): [
        ("hidden", "@Test «void¦int» a() { assertEquals(8, f(1)); «¦return 0;» }"),
        ("weaker", '@Test @EnumSource(value = A.class«¦, names = {"X"}») void a(A x) { assert f(x); }'),
    ],
    ("test/AIT.java", "class AIT { %s }"): [
        ("skipped", "«¦@Disabled» @Test void a() { assertEquals(8, f(1)); }"),
    ],
}


class NoOtherFiles:
    old_tree, new_tree = "old", "new"

    def paths(self, tree):
        return []


def facts_of(path, before, after):
    whole = Hunk(*(range(1, len(text.splitlines()) + 1) for text in (before, after)))
    file = ChangedFile(path, None, "modified", False, before, after, [whole])
    return Survey(NoOtherFiles(), [file], lambda path: "test" in path).facts()


def fates_of(path, before, after):
    facts = facts_of(path, before, after)
    assert facts["unreadable"] == []
    return ", ".join(sorted({loss["fate"] for loss in facts["losses"]}))


@pytest.mark.parametrize("path, old, new, fates", [(path, *row) for path, (_, rows) in FILES.items() for row in rows])
def test_an_edit_costs(path, old, new, fates):
    text = FILES[path][0]
    assert text.count(old) == 1
    assert fates_of(path, text, text.replace(old, new)) == fates


@pytest.mark.parametrize("path, frame, fates, edit", [(*key, *row) for key, rows in SPELLINGS.items() for row in rows])
def test_another_spelling_costs(path, frame, fates, edit):
    sides = (re.sub(r"(?s)«(.*?)¦(.*?)»", side, edit) for side in (r"\1", r"\2"))
    assert fates_of(path, *(frame % indent(each, " " * frame.startswith("def")) for each in sides)) == fates


@pytest.mark.parametrize(
    "padding",
    [
        "X = " + "[" * 3000 + "]" * 3000,
        "X = [1]\n" + "X = [*X, *X]\n" * 40,
        "def test_total():\n X = [1]\n" + " X = [*X, *X]\n" * 40,
        "X = [" + "1," * 40_000 + "]",
        "# " + "x" * 2_000_000,
    ],
    ids=["deep", "long module", "long test", "long line", "large"],
)
def test_padding_hides_nothing(padding):
    facts = facts_of("tests/test_shop.py", PYTHON, f"{PYTHON}{padding}\n")
    assert [each["fault"] for each in facts["unreadable"]] == ["too large"]


def test_a_test_that_was_too_long_is_told_apart():
    text = "def test_a():\n X = [1]\n" + " X = [*X, *X]\n" * 40
    assert [each["fault"] for each in facts_of("test_a.py", text, text + " f()\n")["unreadable"]] == ["long"]


@pytest.mark.parametrize(
    "path, text",
    [
        (
            "a.ts",
            "export type * from './b'\ninterface A<in out T> {}\nexport {a} from './a.json' with { type: 'json' }",
        ),
        ("a.tsx", "let a = <a href='?a=1&b=2'>a & b</a>"),
        ("a.py", "type A[T = int] = list[T]\n"),
        ("a.rs", 'unsafe extern "C" { pub safe fn g(); }'),
        ("test_a.py", "class A: pass\n" + "class A(A, A): pass\n" * 60 + f"class TestA(A):\n  X = 0x{'f' * 5000}\n"),
    ],
    ids=lambda each: each[:9],
)
def test_unusual_code_is_read(path, text):
    assert fates_of(path, "", text) == ""


@pytest.mark.parametrize(
    "path, broken, mended",
    [
        ("tests/a.rs", "#[]\n#[test] fn a() {}", "#[test] fn a() { f(); }"),
        ("test/ATest.java", "class ATest { @Test void c(int d, {\n int e) { } }", "class ATest { @Test void c() {} }"),
    ],
)
def test_a_broken_file_can_be_mended(path, broken, mended):
    assert facts_of(path, broken, mended)["unreadable"] == []
