//! Expressions that would take minutes or gigabytes if a function did not pay before it worked.

use std::time::SystemTime;

use celpack::cel::{Expression, Limits};
use celpack::object::Object;
use serde_json::json;

use crate::evaluate;

/// Each call is on 100 kB of text or 20,000 elements. Ten of them must cost more than
/// [`COST`], and ten on tiny arguments less, so it is the size that is paid for.
const CALLS: &str = "
    s.contains('b')  |  s.indexOf('b')  |  s.lastIndexOf('b')  |  s.lastIndexOf('b', 0)  |  s.startsWith(s)
    s.endsWith(s)  |  s.size()  |  s.charAt(1)  |  s.substring(1)  |  s.trim()  |  s.lowerAscii()  |  s.reverse()
    s.replace('0', '')  |  s.split('')  |  s.split('b')  |  strings.quote(s)  |  string(bytes(s))  |  l.join()
    int(s)  |  uint(s)  |  double(s)  |  duration(s + 's')  |  isQuantity(s)  |  quantity(s)  |  isURL(s)
    url('/' + s)  |  isIP(s)  |  isCIDR(s)  |  isSemver(s)  |  isSemver(s, true)  |  format.labelValue().validate(s)
    base64.encode(bytes(s))  |  base64.decode(s)  |  '%x'.format([s])  |  '%s'.format([l])  |  s.format([])
    s.matches('1$')  |  s.find('0*')  |  s.findAll('0')  |  'a'.matches(s.substring(0, s.size() / 10))
    s.captures('(0)$')  |  s.capturesAll('(0)')  |  s.parseJSON()  |  s.parseTime()  |  cron.next(s + ' * * * *', now)
    {'tolerations': l}.tolerates({'key': 'k', 'value': 'v'})  |  {}.matchesNodeSelector({'nodeSelectorTerms': l})
    n.sum()  |  n.min()  |  n.isSorted()  |  n.indexOf(-1)  |  n.sort()  |  n.distinct()  |  n.reverse()  |  [n].flatten()
    n.slice(0, n.size())  |  math.least(n)  |  sets.contains(n, n)  |  sets.intersects([], n)  |  lists.range(n.size())
";
const COST: u64 = 30_000;

#[test]
fn every_function_pays_by_size() {
    let object = |bytes: usize| {
        let numbers: Vec<_> = (0..bytes / 5).collect();
        let spec = json!({"s": "0".repeat(bytes), "l": vec![""; bytes / 5], "n": numbers});
        Object::from_value(&json!({"apiVersion": "v1", "kind": "X", "spec": spec})).unwrap()
    };
    let (small, large) = (object(8), object(100_000));
    for call in CALLS.trim().split(['|', '\n']) {
        let repeated = format!("lists.range(10).all(i, [{call}].size() == 1)");
        let bind = |body, name| format!("cel.bind({name}, object.spec.{name}, {body})");
        let source = ["s", "l", "n"].into_iter().fold(repeated, bind);
        let expression =
            Expression::compile_with(&source, Limits::default().with_cost(COST)).unwrap();
        let run = |object| {
            expression
                .test(object, SystemTime::UNIX_EPOCH)
                .map_err(|e| e.to_string())
        };
        assert_eq!(run(&small), Ok(true), "{call}");
        assert!(
            run(&large).is_err_and(|error| error.contains("cost limit")),
            "{call}"
        );
    }
}

#[test]
fn blow_ups_stop_at_the_default_limits() {
    let spec = json!({"s": "A".repeat(100_000)});
    let object = json!({"apiVersion": "v1", "kind": "X", "spec": spec});
    let doubled = format!("[[]]{}", ".map(x, [x, x])".repeat(60));
    for (source, error) in [
        ("s.replace('', s)", "memory limit"),
        ("s.split('').join(s)", "memory limit"),
        ("lists.range(9223372036854775807)", "memory limit"),
        (&format!("{doubled}.flatten(99)"), "cost limit"),
        (&format!("'%s'.format({doubled})"), " limit"),
        (
            "lists.range(100000).all(i, '%.255f'.format([1e308]) != s)",
            "cost limit",
        ),
        ("'%.999999999f'.format([1.0])", "up to 255"),
        ("lists.range(100000).distinct()", "cost limit"),
        ("lists.range(100000).map(i, s).sort()", "cost limit"),
        (
            "sets.equivalent(lists.range(100000), lists.range(100000))",
            "cost limit",
        ),
        ("quantity('1e999999999').add(1)", "overflow"),
        // Each search reads to the end before it settles for one character.
        ("s.findAll('.*[^A-Z]|[A-Z]')", "cost limit"),
        // Its DFA would have 2^1000 states.
        ("s.matches('A[A-Z]{1000}0')", "cost limit"),
        (
            "lists.range(1000).all(i, !cron.next('0 0 30 2 *', now).hasValue())",
            "cost limit",
        ),
        ("'a'.matches(s)", "too large"),
        (r"'a'.matches('\\pL{1000}')", "too large"),
        (
            r"'a'.matches('(?i)[\\x00-\\x{10ffff}][\\x00-\\x{10ffff}]')",
            "too large",
        ),
        (
            r"lists.range(1000).all(i, 'a'.matches('\\pL{1000}' + string(i)))",
            "cost limit",
        ),
        (
            &format!("'a'.matches('{}')", "(".repeat(5000)),
            "too deeply",
        ),
        (
            &format!("'a'.matches('a{}')", "*(?i)".repeat(2000)),
            "too deeply",
        ),
    ] {
        let outcome = evaluate(&format!("cel.bind(s, object.spec.s, {source})"), &object);
        assert!(
            outcome
                .as_ref()
                .is_err_and(|message| message.contains(error)),
            "{source:.80}: {outcome:?}"
        );
    }
}

#[test]
fn the_deepest_regex_fits_the_stack_of_the_deepest_expression() {
    let pattern = format!("{}a{}", "(x|y".repeat(32), ")*".repeat(32));
    let call = format!("object.kind.matches('{pattern}' + object.kind)");
    let source = format!("{}{call}{}", "dyn(".repeat(90), ")".repeat(90));
    assert_eq!(
        evaluate(&source, &json!({"apiVersion": "v1", "kind": "X"})),
        Ok(true.into())
    );
}

#[test]
fn a_plain_regex_on_much_text_is_cheap() {
    let line = "2026-01-01T00:00:00Z INFO request 12345 served in 17ms by worker-3\n";
    let object = json!({"apiVersion": "v1", "kind": "X", "log": line.repeat(15_000)});
    let source = "object.log.matches('(?i)out of memory|connection (refused|reset)|panic: ')";
    assert_eq!(evaluate(source, &object), Ok(false.into()));
    assert_eq!(
        evaluate("object.log.findAll('[0-9]+ms').size()", &object),
        Ok(15_000.into())
    );
}

#[test]
fn an_expression_may_have_more_patterns_than_get_a_dfa() {
    let tests = (0..200).map(|n| format!("object.kind.matches(r'^X\\d{{{n}}}$')"));
    let source = format!("[{}].lastIndexOf(true)", Vec::from_iter(tests).join(", "));
    let object = json!({"apiVersion": "v1", "kind": format!("X{}", "7".repeat(150))});
    assert_eq!(evaluate(&source, &object), Ok(150.into()));
}

#[test]
fn a_name_of_unicode_letters_fits() {
    let object = json!({"apiVersion": "v1", "kind": "Größe"});
    let source = r"object.kind.matches(r'^\pL{1,63}$')";
    assert_eq!(evaluate(source, &object), Ok(true.into()));
}
