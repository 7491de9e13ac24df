//! What only a host with its own variables can see. The rest is in `tests/evaluator`.

use super::*;

fn compile(source: &str, variables: &[&str]) -> Program {
    Program::compile(&parse(source, &Limits::default()).unwrap(), variables).unwrap()
}

/// Each variable is a program, which sees the next as `x`. The last cannot be given.
struct Chain<'a>(&'a [Program]);

impl<'a> Variables<'a> for Chain<'a> {
    fn get(&self, _: usize, cx: &Context<'a>) -> Evaluation<'a> {
        let (first, rest) = self.0.split_first().ok_or(Halt::Stopped)?;
        first.evaluate(&Chain(rest), cx)
    }
}

fn run_chain(programs: &[Program]) -> Result<serde_json::Value, String> {
    let arena = Arena::default();
    let cx = Context::new(&arena, &Limits::default());
    let value = Chain(programs).get(0, &cx);
    value
        .and_then(|value| cx.to_json(value))
        .map_err(|halt| halt.to_string())
}

#[test]
fn a_stop_by_the_host_is_never_absorbed() {
    for source in [
        "x || true",
        "x && false",
        "1 / 0 == 0 || x",
        "[1, 2].exists(n, n == 2 || x)",
    ] {
        let error = run_chain(&[compile(source, &["x"])]).unwrap_err();
        assert_eq!(error, "the evaluation was stopped", "{source}");
    }
    assert_eq!(run_chain(&[compile("true || x", &["x"])]), Ok(true.into()));
}

#[test]
fn an_error_points_into_the_variable_that_raised_it() {
    let programs = [compile("[x + 1]", &["x"]), compile("2 * {'a': 1}.b", &[])];
    assert_eq!(
        run_chain(&programs).unwrap_err(),
        "no such key: b, in `{'a': 1}.b`"
    );
}

#[test]
fn variables_that_evaluate_others_cannot_overflow_the_stack() {
    let run = || {
        for (open, depth) in [
            ("(", 0),
            ("[1].sortBy(y, ", 95),
            ("[1].all(y, ", 95),
            ("optional.of(", 95),
        ] {
            let source = format!("{}x{}", open.repeat(depth), ")".repeat(depth));
            let programs: Vec<_> = (0..200).map(|_| compile(&source, &["x"])).collect();
            assert_eq!(
                run_chain(&programs).unwrap_err(),
                "the evaluation nests too deeply"
            );
        }
    };
    // Well under the 2 MiB of a usual thread, to leave room for the host.
    let thread = std::thread::Builder::new().stack_size(1400 << 10);
    thread.spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_name_is_free_wherever_no_macro_declares_it() {
    for (source, expected) in [
        ("[1].all(a, a in [1 + 1, 3, -(4)]) || b || b", &["b"][..]),
        ("a.all(a, a)", &["a"]),
        ("[1].all(a, .a)", &["a"]),
        ("{}.transformList(k, v, k == c, v) + [k]", &["c", "k"]),
        ("cel.bind(a, b, a + c)", &["b", "c"]),
        ("cel.bind(a, a, a)", &["a"]),
    ] {
        let ast = super::parse(source, &Limits::default()).unwrap();
        assert_eq!(ast.root.free_names(), expected, "{source}");
    }
}

#[test]
fn constants_are_folded() {
    let cost = |source| {
        let (program, arena) = (compile(source, &[]), Arena::default());
        let cx = Context::new(&arena, &Limits::default());
        program.evaluate(&Chain(&[]), &cx).unwrap();
        cx.cost_used()
    };
    assert_eq!(cost("{'a': [1 + 2, 'x' + 'y']}"), cost("1"));
}

#[test]
fn reads_stay_narrow() {
    for (source, expected) in [
        ("has(o.a.b) && o.c['d'] == 1", "a.b c.d"),
        ("o.?a.orValue([]).filter(x, x.b > 1)[?0].?c", "a.*.b a.*.c"),
        (
            "(o.a + o.?b.orValue([])).map(x, {'k': x.c}).exists(m, m.k.d)",
            "a.*.c.d b.*.c.d",
        ),
        ("'k' in o.labels && size(o.list) > 1", "labels.k list.*"),
        (
            "[o.a, o.b].all(x, x.?c.optMap(c, c.d).hasValue())",
            "a.c.d b.c.d",
        ),
        ("o.a.b == 1 && o.a == o.c", "a c"),
        ("list.exists(x, x.a == o.b.size())", "a b.*"),
    ] {
        let mut reads = Reads::default();
        let variable = |name: &str| match name {
            "list" => Origin::root(0).in_list(),
            _ => Origin::root(0),
        };
        let result = reads.follow(&parse(source, &Limits::default()).unwrap(), &variable);
        reads.consume(&result);
        assert_eq!(reads.fields(0).paths().join(" "), expected, "{source}");
    }
}
