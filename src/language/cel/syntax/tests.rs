use super::*;
use crate::language::cel::ast::{Expr, Kind, Literal};

/// The text of each node, with its children in brackets.
fn outline(source: &str) -> String {
    fn walk(source: &str, expr: &Expr) -> String {
        let mut children = Vec::new();
        expr.kind
            .for_each_child(|child| children.push(walk(source, child)));
        if children.is_empty() {
            source.get(expr.span.clone()).unwrap().to_owned()
        } else {
            format!("<{}>", children.join(" "))
        }
    }
    walk(source, &parse(source, &Limits::default()).unwrap().root)
}

#[test]
fn operators_bind_as_cel_says() {
    for (source, tree) in [
        ("a || b && c || d", "<a <b c> d>"),
        ("a - b - c * d", "<<a b> <c d>>"),
        ("a < b == c in d", "<<<a b> c> d>"),
        ("!a.b[c]", "<<<a> c>>"),
        ("a ? b : c ? d : e", "<a b <c d e>>"),
        ("(a) -1 // why\n", "<(a) 1>"),
        ("x.map(v, f, g)", "<x f g>"),
        ("{?a: b, c: [?d,],}", "<a b c <d>>"),
    ] {
        assert_eq!(outline(source), tree, "{source}");
    }
}

#[test]
fn literals_are_decoded() {
    for (source, literal) in [
        ("-9223372036854775808", Literal::Int(i64::MIN)),
        ("0xFFu", Literal::Uint(255)),
        (".5e1", Literal::Double(5.0)),
        (r"'\u00e9\xe9\351'", Literal::String("ééé".into())),
        (r"b'é\xe9'", Literal::Bytes(vec![0xc3, 0xa9, 0xe9])),
        (r"r'''\d'x'''", Literal::String(r"\d'x".into())),
    ] {
        let ast = parse(source, &Limits::default()).unwrap();
        assert_eq!(ast.root.kind, Kind::Literal(literal), "{source}");
    }
}

#[test]
fn a_mistake_is_named_and_underlined() {
    for (source, underlined, message) in [
        ("a = 1", "=", "unexpected character `=`"),
        ("a and b", "and", "expected an operator, found `and`"),
        ("f(a,)", ")", "expected an expression, found `)`"),
        ("[a", "", "expected `]`, found the end of the expression"),
        ("a + 'é", "'é", "the string is never closed"),
        (r"'\é'", r"\é", "invalid escape"),
        (r"'\ud800'", r"\u", "invalid escape"),
        ("1e999", "1e999", "the number is out of range"),
        ("namespace", "namespace", "`namespace` is a reserved word"),
        ("has(a[0])", "a[0]", "`has` takes a field, as in `has(a.b)`"),
        ("a.all(b.c, d)", "b.c", "expected the name of a variable"),
        ("a.all(b)", "all", "wrong number of arguments for `all`"),
    ] {
        let issue = parse(source, &Limits::default()).unwrap_err();
        assert_eq!(issue.message, message, "{source}");
        assert_eq!(source.get(issue.span), Some(underlined), "{source}");
    }
}
