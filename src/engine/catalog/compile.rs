//! Compiles a pack's documents, and resolves the names by which they refer to each other.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::pack::{Compiled, Explainer, Parts, compiler};
use super::{Pack, PackOptions};
use crate::Error;
use crate::base::redact::Pattern;
use crate::engine::action::Action;
use crate::engine::check::Check;
use crate::engine::query::Resource;
use crate::engine::rule::{
    CompiledAction, Detection, Diagnosis, Library, qualify, resolve_settings,
};
use crate::engine::scope::{Native, define_functions, unknown};
use crate::language::cel::Constant;
use crate::language::schema::Schemas;
use crate::supply::pack::action::ActionDocument;
use crate::supply::pack::diagnosis::DiagnosisDocument;
use crate::supply::pack::{self, Documents, Manifest, Name};
use crate::supply::trust::Verified;

/// The most `Redaction` documents in one pack. Each takes a pass over all that the pack shows.
const MAX_REDACTIONS: usize = 64;

const MAX_COVERS: usize = 64;

/// Compiling stops at this many errors, since finding the line of each takes a pass over its file.
const MAX_ERRORS: usize = 100;

pub(super) struct Compilation<'c> {
    verified: &'c Verified,
    options: &'c PackOptions,
    schemas: Schemas,
    natives: BTreeMap<String, Native>,
}

/// A pack, unless there is an error.
pub(super) struct PackOrErrors {
    pub(super) pack: Option<Pack>,
    pub(super) errors: Vec<Error>,
}

impl PackOrErrors {
    pub(super) fn into_result(self) -> Result<Pack, Error> {
        let first = || self.errors.into_iter().next();
        self.pack
            .ok_or_else(|| first().unwrap_or_else(|| Error::invalid("the pack does not compile")))
    }
}

impl<'c> Compilation<'c> {
    pub(super) fn new(verified: &'c Verified, options: &'c PackOptions) -> Self {
        let schemas = pack::schemas(verified.files());
        Self {
            verified,
            options,
            schemas,
            natives: BTreeMap::new(),
        }
    }

    pub(super) fn with_schemas(mut self, schemas: &Schemas) -> Self {
        self.schemas.extend(schemas);
        self
    }

    pub(super) fn with_natives(self, natives: BTreeMap<String, Native>) -> Self {
        Self { natives, ..self }
    }

    pub(super) fn run(self) -> PackOrErrors {
        let _span =
            tracing::debug_span!("compile", pack = self.verified.manifest().name()).entered();
        let mut errors = Vec::new();
        let documents = Documents::read_rules(self.verified.files(), &mut errors);
        // With a document unread, every reference to it would be a second error for one mistake.
        let compiled = if errors.is_empty() {
            self.compile(documents, &mut errors)
                .map_err(|error| errors.push(error))
                .ok()
        } else {
            None
        };
        let pack = compiled
            .filter(|_| errors.is_empty())
            .map(|it| Pack(Arc::new(it)));
        PackOrErrors { pack, errors }
    }

    fn compile(self, mut documents: Documents, errors: &mut Vec<Error>) -> Result<Compiled, Error> {
        let settings = resolve_settings(self.verified.manifest(), &self.options.settings)?;
        let queries = std::mem::take(&mut documents.queries).into_iter();
        let compiler = compiler(self.verified, self.options, Arc::default());
        let mut parts = Parts {
            verified: self.verified.clone(),
            options: self.options.clone(),
            schemas: Arc::new(self.schemas),
            settings: Arc::new(Constant::from_json(&settings)?),
            functions: define_functions(&documents.functions, compiler, errors),
            queries: queries
                .map(|query| (query.name.to_string(), query))
                .collect(),
            natives: self.natives,
            remedies: Vec::new(),
        };
        check_options(self.options, &documents)?;
        if let Some(extra) = documents.redactions.get(MAX_REDACTIONS) {
            return Err(extra
                .name
                .error(format!("a pack has at most {MAX_REDACTIONS} redactions")));
        }
        let patterns = each(&documents.redactions, errors, |it| {
            Pattern::compile(&it.pattern)
        });

        parts.remedies = remedies(&documents, &parts, errors);
        let library = parts.library();
        // A query is compiled where it is used, so this is all that an unused one gets.
        each(parts.queries.values(), errors, |query| {
            library.context.check_syntax(query)
        });

        let detections = each(&documents.detections, errors, |it| {
            let mut detection = Detection::compile(it, &library)?;
            if let Some((_, wait)) = self.options.waits.iter().find(|(name, _)| *name == it.name) {
                detection.hold_for = Some(**wait);
            }
            Ok(Arc::new(detection))
        });
        let by_id = detections
            .iter()
            .map(|it| (it.id.as_str(), &**it))
            .collect();
        let diagnoses = each(&documents.diagnoses, errors, |it| {
            explainer(it, &documents, &by_id, &library)
        });
        errors.extend(check_unless(&documents.diagnoses, library.pack).err());

        let disabled: BTreeSet<_> = self
            .options
            .disable
            .iter()
            .map(|name| qualify(library.pack, name))
            .collect();
        let (mut detections, mut diagnoses) = (detections, diagnoses);
        detections.retain(|it| !disabled.contains(&it.id));
        diagnoses.retain(|it| !disabled.contains(&qualify(library.pack, &it.document.name)));
        Ok(Compiled {
            parts,
            patterns,
            covers: covers(self.verified.manifest())?,
            detections,
            diagnoses,
        })
    }
}

/// What compiles of `documents`. The rest adds to `errors`.
fn each<D, T>(
    documents: impl IntoIterator<Item = D>,
    errors: &mut Vec<Error>,
    mut compile: impl FnMut(D) -> Result<T, Error>,
) -> Vec<T> {
    let mut compiled = Vec::new();
    for document in documents {
        if errors.len() >= MAX_ERRORS {
            break;
        }
        match compile(document) {
            Ok(value) => compiled.push(value),
            Err(error) if errors.contains(&error) => {}
            Err(error) => errors.push(error),
        }
    }
    compiled
}

fn covers(manifest: &Manifest) -> Result<Vec<Resource>, Error> {
    if let Some(extra) = manifest.covers.get(MAX_COVERS) {
        return Err(extra
            .kind
            .error(format!("a pack covers at most {MAX_COVERS} kinds")));
    }
    if let Some(any) = manifest.covers.iter().find(|it| *it.api_version == "*") {
        return Err(any
            .api_version
            .error("a pack can cover only the groups that it names"));
    }
    manifest.covers.iter().map(Resource::pattern).collect()
}

/// A misspelt name in the config must not leave a rule running, or an action silently ungranted.
fn check_options(options: &PackOptions, documents: &Documents) -> Result<(), Error> {
    let detections = documents.detections.iter().map(|it| it.name.as_str());
    for (name, _) in &options.waits {
        require(name, "detection", detections.clone())?;
    }
    let rules = detections.chain(documents.diagnoses.iter().map(|it| it.name.as_str()));
    for name in &options.disable {
        require(name, "rule", rules.clone())?;
    }
    for (count, grant) in options.actions.iter().enumerate() {
        let name = grant.clone().map(|grant| grant.name().to_owned());
        require(
            &name,
            "action",
            documents.actions.iter().map(|it| it.name.as_str()),
        )?;
        if options
            .actions
            .iter()
            .take(count)
            .any(|other| other.name() == grant.name())
        {
            return Err(grant.error(format!("the action `{name}` is granted twice")));
        }
    }
    Ok(())
}

fn require<'k>(
    name: &Name,
    what: &str,
    known: impl Iterator<Item = &'k str> + Clone,
) -> Result<(), Error> {
    if known.clone().any(|known| known == name.as_str()) {
        Ok(())
    } else {
        Err(unknown(name, what, known))
    }
}

fn remedies(
    documents: &Documents,
    parts: &Parts,
    errors: &mut Vec<Error>,
) -> Vec<Arc<CompiledAction>> {
    let (library, digest) = (parts.library(), parts.verified.content_digest().to_string());
    let checks = each(&documents.checks, errors, |document| {
        let check = Check::compile(
            qualify(library.pack, &document.name),
            &digest,
            document,
            &library.context,
        )?;
        Ok((document.name.as_str(), Arc::new(check)))
    });
    let checks = BTreeMap::from_iter(checks);

    each(&documents.actions, errors, |document: &ActionDocument| {
        if let Some(name) = &document.check {
            require(
                name,
                "check",
                documents.checks.iter().map(|it| it.name.as_str()),
            )?;
        }
        let check = document
            .check
            .as_ref()
            .and_then(|name| checks.get(name.as_str()))
            .cloned();
        let mut action = Action::compile(library.pack, &digest, document, &parts.schemas)?;
        let grant = parts
            .options
            .actions
            .iter()
            .find(|grant| grant.name() == *document.name);
        if let Some(grant) = grant {
            action = grant
                .narrow(action)
                .map_err(|error| grant.location().into_iter().fold(error, Error::at))?;
        }
        let granted = grant.is_some() || parts.options.all_actions;
        CompiledAction::compile(document, action, granted, check, &library.context).map(Arc::new)
    })
}

fn explainer(
    document: &DiagnosisDocument,
    documents: &Documents,
    detections: &BTreeMap<&str, &Detection>,
    library: &Library<'_>,
) -> Result<Explainer, Error> {
    Diagnosis::check_syntax(document, library)?;
    // An action that is there but did not compile has had its error.
    let action = document.propose.as_ref().map(|propose| &propose.action);
    if let Some(name) = action {
        require(
            name,
            "action",
            documents.actions.iter().map(|it| it.name.as_str()),
        )?;
    }
    let can_compile = action.is_none_or(|name| library.remedies.iter().any(|it| it.name == **name));

    let mut explains = BTreeMap::new();
    for name in &document.explains {
        let id = qualify(library.pack, name);
        let compiled = match detections.get(id.as_str()) {
            Some(detection) if can_compile => {
                Some(Arc::new(Diagnosis::compile(document, detection, library)?))
            }
            Some(_) => None,
            None => {
                let known = documents.detections.iter().map(|it| it.name.as_str());
                own_name(name, library.pack)
                    .map(|name| require(&name, "detection", known))
                    .transpose()?;
                None
            }
        };
        explains.insert(id, compiled);
    }
    Ok(Explainer {
        document: document.clone(),
        explains,
    })
}

/// The name within `pack` that a reference means, unless it is to another pack.
fn own_name(reference: &Name, pack: &str) -> Option<Name> {
    match reference.split_once('/') {
        Some((owner, name)) => (owner == pack).then(|| reference.clone().map(|_| name.to_owned())),
        None => Some(reference.clone()),
    }
}

/// Refuses an unknown name under `unless`, and a cycle, whose members would all be replaced.
fn check_unless(diagnoses: &[DiagnosisDocument], pack: &str) -> Result<(), Error> {
    let known: BTreeSet<_> = diagnoses.iter().map(|it| it.name.as_str()).collect();
    let mut waiting = BTreeMap::new();
    let mut replaces = BTreeMap::<String, Vec<&str>>::new();
    for diagnosis in diagnoses {
        let rivals: Vec<_> = diagnosis
            .unless
            .iter()
            .filter_map(|name| own_name(name, pack))
            .collect();
        waiting.insert(diagnosis.name.as_str(), (rivals.len(), &diagnosis.name));
        for rival in rivals {
            if !known.contains(rival.as_str()) {
                return Err(unknown(&rival, "diagnosis", known));
            }
            replaces
                .entry(rival.into_inner())
                .or_default()
                .push(&diagnosis.name);
        }
    }

    let mut settled: Vec<_> = waiting
        .iter()
        .filter(|(_, (count, _))| *count == 0)
        .map(|(name, _)| *name)
        .collect();
    while let Some(rival) = settled.pop() {
        for name in replaces.remove(rival).unwrap_or_default() {
            if let Some((count, _)) = waiting.get_mut(name) {
                *count -= 1;
                settled.extend((*count == 0).then_some(name));
            }
        }
    }
    match waiting.values().find(|(count, _)| *count > 0) {
        Some((_, name)) => Err(name.error("`unless` leads to diagnoses that replace each other")),
        None => Ok(()),
    }
}
