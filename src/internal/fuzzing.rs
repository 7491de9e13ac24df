//! The private parsers, in plain types, for the targets in `fuzz/`. Those hold the assertions.

use std::ops::Range;

use serde_json::{Map, Value};

use crate::Error;
use crate::base::quantity;
use crate::engine::action::{self, Pick, Segment};
use crate::engine::query::promql::{Filling, Template};
use crate::language::cel::ast::Expr;
use crate::language::cel::check::{Checker, Guards, Type};
use crate::language::cel::{self, Limits};
use crate::language::object::{Object, Projection, Templates};
use crate::language::schema::{Schema, builtin};
use crate::supply::files::Files;
use crate::supply::source::oci::archive;
use crate::supply::source::{Attached, Delivery, Provenance, SimpleSigning};
use crate::supply::trust::{Credential, PublicKey, Signed, Signer, Trust};

/// Paths and bytes, sorted by path.
pub type Listing = Vec<(String, Vec<u8>)>;

fn files(listing: &Listing) -> Result<Files, Error> {
    Files::new("", listing.iter().map(|(path, bytes)| (path, bytes)))
}

/// Checks `pack.sum`, and gives the content digest. `None` if the files are no pack's.
pub fn check_sum(listing: &Listing) -> Option<Result<String, Error>> {
    let files = files(listing).ok()?;
    Some(files.check_sum().map(|()| files.content_digest().hex()))
}

pub fn unpack(media_type: &str, layer: &[u8]) -> Result<Listing, Error> {
    let files = archive::unpack(media_type, layer, "")?;
    Ok(Vec::from_iter(
        files
            .iter()
            .map(|(path, bytes)| (path.into(), bytes.into())),
    ))
}

pub fn tar(listing: &Listing) -> Option<Vec<u8>> {
    archive::tar(&files(listing).ok()?).ok()
}

/// Trusted keys.
pub struct Keys(Trust);

impl Keys {
    pub fn from_pem(pems: &[&str]) -> Result<Self, Error> {
        let mut trust = Trust::default();
        for (number, pem) in pems.iter().enumerate() {
            trust.signers.push(Signer {
                name: number.to_string(),
                credential: Credential::Key(PublicKey::from_pem(pem)?),
                scope: None,
            });
        }
        Ok(Self(trust))
    }

    pub fn verify_files(&self, listing: &Listing) -> Result<(), Error> {
        Signed::new(&files(listing)?.into(), &self.0).map(drop)
    }

    /// `attached` is a bundle, or the payload that the base64 in `simple` signs.
    pub fn verify_image(
        &self,
        listing: &Listing,
        digest: &str,
        attached: &[u8],
        simple: Option<String>,
    ) -> Result<(), Error> {
        let signature = Attached {
            place: "the input".to_owned(),
            bytes: attached.to_vec(),
            simple: simple.map(|base64| SimpleSigning {
                base64,
                has_certificate: false,
            }),
        };
        let image = Some(Provenance {
            digest: digest.parse()?,
            signatures: vec![signature],
            notes: Vec::new(),
            attested: false,
            unfinished: None,
        });
        let files = files(listing)?;
        Signed::new(&Delivery { files, image }, &self.0).map(drop)
    }
}

#[derive(Debug, PartialEq)]
pub struct Path(action::Path);

impl Path {
    pub fn parse(text: &str) -> Result<Self, String> {
        action::Path::parse(text).map(Self)
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }

    /// Each field's name, or a list's key with its value or, as `Err`, its parameter.
    pub fn steps(&self) -> Vec<(&str, Option<Result<&str, &str>>)> {
        let steps = self.0.segments().iter().map(|segment| match segment {
            Segment::Field(name) => (&**name, None),
            Segment::Element { key, pick } => match pick {
                Pick::Literal(value) => (&**key, Some(Ok(&**value))),
                Pick::Param(name) => (&**key, Some(Err(&**name))),
            },
        });
        steps.collect()
    }

    pub fn bind(&self, params: &Map<String, Value>) -> Option<Self> {
        self.0.bind(params).ok()?.map(Self)
    }

    /// The tokens of a JSON Pointer, and what is there.
    pub fn locate<'a>(&self, object: &'a Value) -> Option<(Vec<String>, Option<&'a Value>)> {
        let place = self.0.locate(object).ok()?;
        Some((place.tokens, place.value))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(quantity::Quantity);

impl Quantity {
    /// The error says whether the text is well formed, and only too precise.
    pub fn parse(text: &str) -> Result<Self, bool> {
        (text.parse().map(Self)).map_err(|why| why == quantity::InvalidQuantity::TooPrecise)
    }

    pub fn text(self) -> String {
        self.0.to_string()
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    pub fn checked_sub(self, other: Self) -> Option<Self> {
        self.0.checked_sub(other.0).map(Self)
    }

    pub fn checked_mul(self, factor: i64) -> Option<Self> {
        self.0.checked_mul(factor).map(Self)
    }

    pub fn to_numbers(self) -> (Option<i64>, f64) {
        (self.0.to_i64(), self.0.to_f64())
    }
}

/// Fills the holes `$text` and `$number`. The error is the span to blame, if the template is.
pub fn fill_promql(source: &str, text: &str, number: f64) -> Result<String, Option<Range<usize>>> {
    let template = Template::parse(source, &["text", "number"]).map_err(|(span, _)| span)?;
    let values = [Filling::Text(text), Filling::Number(number)];
    template.fill(&values).map_err(|_| None)
}

/// `query` with `matchers` in every selector, if both can be parsed.
#[cfg(feature = "prometheus")]
pub fn confine_promql(query: &str, matchers: &str) -> Option<String> {
    use crate::runtime::prometheus::matchers::{confine, parse_matchers};

    confine(query, &parse_matchers(matchers)?).ok()
}

/// What a watcher keeps of an object that was built for more rules than these.
pub fn narrow(object: &Object, projection: &Projection) -> Object {
    object.narrowed(projection.fields(object.group(), object.kind()))
}

/// What a scan builds of each, when they follow one another.
pub fn build_in_turn(projection: &Projection, jsons: &[Vec<u8>]) -> Vec<Option<Object>> {
    let mut templates = Templates::new(projection);
    Vec::from_iter(jsons.iter().map(|json| templates.object(json).ok()))
}

/// The span of each subexpression.
pub fn subexpressions(source: &str) -> Vec<Range<usize>> {
    let ast = cel::parse(source, &Limits::default());
    let mut pending: Vec<&Expr> = ast.iter().map(|ast| &ast.root).collect();
    let mut spans = Vec::new();
    while let Some(expr) = pending.pop() {
        spans.push(expr.span.clone());
        expr.kind.for_each_child(|child| pending.push(child));
    }
    spans
}

/// What the checker says of an expression.
pub struct Checked {
    /// The types that the value may have, as messages call them.
    pub types: Vec<String>,
    /// The span of each problem.
    pub problems: Vec<Range<usize>>,
}

/// Checks with `object` as a Pod, or as anything. `None` if the expression does not parse.
pub fn check(source: &str, as_pod: bool) -> Option<Checked> {
    let ast = cel::parse(source, &Limits::default()).ok()?;
    let schema = builtin::named("core.v1.Pod").filter(|_| as_pod);
    let mut checker = Checker::default();
    checker.declare("object", Type::from(&schema.unwrap_or(Schema::Any)), &[]);
    checker.declare("now", Type::Timestamp, &[]);
    let checked = checker.check(&ast);
    checker.evaluate(&checked, &Guards::default());
    let problems = checker.into_problems().into_iter();
    Some(Checked {
        types: checked.ty.members().iter().map(Type::to_string).collect(),
        problems: problems.map(|problem| problem.issue.span).collect(),
    })
}
