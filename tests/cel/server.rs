//! Asks a real kube-apiserver for the values of expressions.
//!
//! Each expression becomes a variable of an admission policy that denies every request, with a
//! message that spells out the variable which the request names.

use std::cell::Cell;
use std::time::Duration;

use kube::core::Status;
use serde_json::{Value, json};

use crate::support::control_plane::{ControlPlane, client};

const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";
const POLICIES: &str = "validatingadmissionpolicies";
/// Compiling a policy has a fixed cost, and choosing among its variables nests conditionals.
const EXPRESSIONS_PER_POLICY: usize = 40;
const QUESTIONS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: questions.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Question, plural: questions}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
";

/// What `object.spec` is in every recorded expression.
pub(crate) fn spec() -> Value {
    json!({
        "i": 3, "f": 2.5, "whole": 2.0, "nul": null, "namespace": "ns", "badre": "(",
        "m": {"a.b/c": "x"}, "l": [{"name": "a", "v": 1}, {"name": "b", "v": 2}],
    })
}

pub(crate) struct Server {
    client: kube::Client,
    /// How many policies there are, which names the next.
    batches: Cell<usize>,
    _plane: ControlPlane,
}

impl Server {
    pub(crate) async fn start() -> Self {
        let plane = ControlPlane::start();
        plane.apply(QUESTIONS);
        Self {
            client: client(&plane.kubeconfig()).await,
            batches: Cell::new(0),
            _plane: plane,
        }
    }

    /// For each expression, `{result}` or `{error, phase, message}`.
    pub(crate) async fn ask(&self, expressions: impl Iterator<Item = &str>) -> Vec<Value> {
        let expressions: Vec<_> = expressions.collect();
        let first = self.batches.get() * EXPRESSIONS_PER_POLICY;
        let mut answers = Vec::new();
        for expressions in expressions.chunks(EXPRESSIONS_PER_POLICY) {
            let batch = self.batches.replace(self.batches.get() + 1);
            answers.extend(self.install(batch, expressions).await);
        }
        for (index, answer) in answers.iter_mut().enumerate() {
            if answer.is_null() {
                *answer = self.evaluate(first + index).await;
            }
        }
        answers
    }

    /// Creates a policy and its binding. Gives each expression's compile error, or null.
    async fn install(&self, batch: usize, expressions: &[&str]) -> Vec<Value> {
        let name = format!("batch-{batch}");
        let path = format!("{ADMISSION}/{POLICIES}");
        let mut answers = vec![Value::Null; expressions.len()];
        if let Err(status) = self.post(&path, policy(&name, expressions)).await {
            let mut valid = expressions.to_vec();
            for cause in status.details.unwrap().causes {
                let index = cause.field.split(['[', ']']).nth(1).unwrap();
                let index: usize = index.parse().unwrap();
                if cause.field.starts_with("spec.variables") && index < valid.len() {
                    valid[index] = "null";
                    answers[index] = failure("compile", &cause.message);
                }
            }
            self.post(&path, policy(&name, &valid)).await.unwrap();
        }
        let binding = json!({
            "metadata": {"name": name},
            "spec": {"policyName": name, "validationActions": ["Deny"]},
        });
        let path = format!("{ADMISSION}/validatingadmissionpolicybindings");
        self.post(&path, binding).await.unwrap();
        answers
    }

    async fn evaluate(&self, index: usize) -> Value {
        let question = json!({
            "apiVersion": "example.com/v1",
            "kind": "Question",
            "metadata": {"name": format!("batch-{}", index / EXPRESSIONS_PER_POLICY)},
            "ask": index % EXPRESSIONS_PER_POLICY,
            "spec": spec(),
        });
        // A new policy takes a moment to be enforced.
        for _ in 0..1200 {
            let path = "/apis/example.com/v1/questions?dryRun=All";
            if let Err(status) = self.post(path, question.clone()).await
                && let Some((_, message)) = status.message.split_once("denied request: ")
            {
                return match serde_json::from_str(message) {
                    Ok(printed) => json!({"result": decode(printed)}),
                    Err(_) => failure("eval", message),
                };
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        panic!("no answer to {question}");
    }

    async fn post(&self, path: &str, body: Value) -> Result<(), Box<Status>> {
        let request = http::Request::post(path).header("content-type", "application/json");
        let request = request.body(body.to_string().into_bytes()).unwrap();
        match self.client.request_text(request).await {
            Ok(_) => Ok(()),
            Err(kube::Error::Api(status)) => Err(status),
            Err(error) => panic!("{error}"),
        }
    }
}

fn policy(name: &str, expressions: &[&str]) -> Value {
    let mut variables = Vec::new();
    let mut choice = String::new();
    for (i, expression) in expressions.iter().enumerate() {
        variables
            .push(json!({"name": format!("v{i}"), "expression": format!("dyn({expression}\n)")}));
        choice += &format!("object.ask == {i} ? variables.v{i} : ");
    }
    variables.push(json!({"name": "r", "expression": choice + "dyn(null)"}));
    json!({
        "metadata": {"name": name},
        "spec": {
            "matchConstraints": {"resourceRules": [{
                "apiGroups": ["example.com"], "apiVersions": ["v1"], "resources": ["questions"],
                "operations": ["CREATE"], "resourceNames": [name],
            }]},
            "variables": variables,
            "validations": [{
                "expression": "[variables.r].size() == 0",
                "message": "the harness cannot print this value",
                "messageExpression": printer("variables.r", 3),
            }],
        },
    })
}

/// CEL that prints `v` as JSON. Strings are in hex, since a message cannot hold every character.
fn printer(v: &str, depth: u8) -> String {
    let scalar = format!(
        r#"type({v}) == string ? '"s%x"'.format([{v}]) :
           type({v}) == double ? '"d%s"'.format([{v}]) : '%s'.format([{v}])"#
    );
    if depth == 0 {
        return scalar;
    }
    let e = format!("e{depth}");
    let (key, value) = (printer(&e, 0), printer(&format!("{v}[{e}]"), depth - 1));
    let item = printer(&e, depth - 1);
    format!(
        "type({v}) == list ? '[' + {v}.map({e}, {item}).join(',') + ']' :
         type({v}) == map ? '{{' + {v}.map({e}, ({key}) + ':' + ({value})).join(',') + '}}' :
         {scalar}"
    )
}

fn decode(printed: Value) -> Value {
    let text = |hex: &str| String::from_utf8_lossy(&hex::decode(&hex[1..]).unwrap()).into_owned();
    match printed {
        Value::String(hex) if hex.starts_with('s') => text(&hex).into(),
        Value::String(double) => match double[1..].parse::<f64>().unwrap() {
            finite if finite.is_finite() => finite.into(),
            _ => double[1..].into(),
        },
        Value::Array(items) => items.into_iter().map(decode).collect(),
        Value::Object(map) => map
            .into_iter()
            .map(|(k, v)| (text(&k), decode(v)))
            .collect(),
        other => other,
    }
}

/// Keeps the cause, and drops the server's account of the harness around it.
fn failure(phase: &str, message: &str) -> Value {
    let wrappers = [
        "fails to evaluate: ",
        "compilation failed: ",
        "program instantiation failed: ",
    ];
    let cause = wrappers.iter().fold(message, |rest, wrapper| {
        rest.rsplit(wrapper).next().unwrap()
    });
    json!({"error": true, "phase": phase, "message": cause.lines().next()})
}
