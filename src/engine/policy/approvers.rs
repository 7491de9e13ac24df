//! The policy that makes an approval name whoever gave it.

use serde_json::{Value, json};

use super::admission::policy_and_binding;
use super::{ServiceAccount, literal};

/// The ConfigMap in which a supervisor finds the name of each plan's approver.
pub(crate) const APPROVALS: &str = "celpack-approvals";

/// What the server says to a false name.
pub(crate) const FALSE_APPROVER: &str = "an approval must hold the name of who gives it";

/// A policy and binding under which an entry of a supervisor's approvals can be added or changed
/// only to the writer's own user name. Unlike the others, it binds everybody.
///
/// `account` is the acting account. It only names the two, so that they are pruned with its others.
pub fn approvers(account: &ServiceAccount) -> Vec<Value> {
    let name = format!("celpack-{}-approvals", account.id());
    let expression = format!(
        "object.?data.orValue({{}}).all(key, object.data[key] == request.userInfo.username || \
         request.operation == {} && oldObject.?data[?key] == optional.of(object.data[key]))",
        literal("UPDATE")
    );
    let spec = json!({
        "failurePolicy": "Fail",
        "matchConstraints": {"resourceRules": [{
            "apiGroups": [""],
            "apiVersions": ["v1"],
            "operations": ["CREATE", "UPDATE"],
            "resources": ["configmaps"],
            "resourceNames": [APPROVALS],
        }]},
        "validations": [{"expression": expression, "message": FALSE_APPROVER, "reason": "Forbidden"}],
    });
    policy_and_binding(&name, account, spec).into()
}
