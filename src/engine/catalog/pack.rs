//! One pack, compiled under the admin's options.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::PackOptions;
use super::compile::Compilation;
use crate::Error;
use crate::base::redact::Pattern;
use crate::engine::query::Resource;
use crate::engine::rule::{CompiledAction, Detection, Diagnosis, Library, Module};
use crate::engine::scope::{Compiler, Native, PackContext};
use crate::language::cel::{Constant, Functions};
use crate::language::schema::Schemas;
use crate::supply::files::Digest;
use crate::supply::pack::Manifest;
use crate::supply::pack::diagnosis::DiagnosisDocument;
use crate::supply::pack::query::QueryDocument;
use crate::supply::trust::Verified;

/// A compiled pack, ready to join a [`Catalog`](super::Catalog). Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Pack(pub(super) Arc<Compiled>);

#[derive(Debug)]
pub(super) struct Compiled {
    pub(super) parts: Parts,
    pub(super) patterns: Vec<Pattern>,
    pub(super) covers: Vec<Resource>,
    /// Only those that are not disabled, like the diagnoses.
    pub(super) detections: Vec<Arc<Detection>>,
    pub(super) diagnoses: Vec<Explainer>,
}

/// What it takes to compile a diagnosis, which for another pack's detection waits for the catalog.
#[derive(Debug)]
pub(super) struct Parts {
    pub(super) verified: Verified,
    pub(super) options: PackOptions,
    pub(super) schemas: Arc<Schemas>,
    pub(super) settings: Arc<Constant>,
    pub(super) functions: Arc<Functions>,
    pub(super) queries: BTreeMap<String, QueryDocument>,
    pub(super) natives: BTreeMap<String, Native>,
    pub(super) remedies: Vec<Arc<CompiledAction>>,
}

#[derive(Debug)]
pub(super) struct Explainer {
    pub(super) document: DiagnosisDocument,
    /// By the id of each detection that it explains. Another pack's has `None`.
    pub(super) explains: BTreeMap<String, Option<Arc<Diagnosis>>>,
}

impl Pack {
    /// Compiles a verified pack.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid), with its place, for the first document that is wrong.
    pub fn compile(verified: &Verified, options: &PackOptions) -> Result<Self, Error> {
        Compilation::new(verified, options).run().into_result()
    }

    /// Compiles rules that are written in Rust. They are the program's own, and so are trusted.
    ///
    /// # Errors
    ///
    /// [`Invalid`](crate::ErrorKind::Invalid) if a name, a kind or a text would be so in a pack.
    pub fn from_module(module: Module) -> Result<Self, Error> {
        let verified = Verified::dangerously_unsigned(module.files()?)?;
        let options = PackOptions {
            is_builtin: true,
            ..PackOptions::unrestricted()
        };
        let compilation = Compilation::new(&verified, &options);
        compilation.with_natives(module.natives).run().into_result()
    }

    /// Compiles with further schemas, and adds to `errors` the first mistake of each document.
    pub(crate) fn compile_all(
        verified: &Verified,
        options: &PackOptions,
        schemas: &Schemas,
        errors: &mut Vec<Error>,
    ) -> Option<Self> {
        let outcome = Compilation::new(verified, options)
            .with_schemas(schemas)
            .run();
        errors.extend(outcome.errors);
        outcome.pack
    }

    /// Its name, version and requirements.
    pub fn manifest(&self) -> &Manifest {
        self.verified().manifest()
    }

    /// Its content digest.
    pub fn content_digest(&self) -> Digest {
        self.verified().content_digest()
    }

    /// Its files, and who vouched for them.
    pub fn verified(&self) -> &Verified {
        &self.0.parts.verified
    }

    /// The built-in kinds, and those under the pack's `crds/`.
    pub(crate) fn schemas(&self) -> &Schemas {
        &self.0.parts.schemas
    }
}

impl Parts {
    pub(super) fn library(&self) -> Library<'_> {
        Library {
            pack: self.verified.manifest().name(),
            context: PackContext {
                compiler: compiler(&self.verified, &self.options, Arc::clone(&self.functions)),
                queries: &self.queries,
                settings: Arc::clone(&self.settings),
            },
            schemas: &self.schemas,
            remedies: &self.remedies,
            natives: &self.natives,
        }
    }
}

pub(super) fn compiler(pack: &Verified, options: &PackOptions, with: Arc<Functions>) -> Compiler {
    Compiler::new(options.limits, with).deferring(pack.files().is_standard)
}
