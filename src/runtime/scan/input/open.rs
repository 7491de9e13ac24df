//! From an input to the files in it, and from each of those to its parts.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::document::{Aside, Part, Sink};
use super::layout::{Capture, Role};
use super::split::Splitter;
use super::window::Window;
use super::{Opened, Origin, cannot_read, directory};
use crate::Error;
use crate::base::{disk, encoding};
use crate::runtime::scan::logs::Log;

/// More than any `timestamp` file holds.
const MAX_TIMESTAMPS_BYTES: u64 = 64 << 10;

pub(super) type Stream<'r> = Box<dyn Read + 'r>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Expect {
    Objects,
    Anything,
}

/// Reads one input.
pub(super) struct Opener<'s> {
    expect: Expect,
    sink: Sink<'s>,
    #[cfg(feature = "archives")]
    pub(super) unpacked: super::archive::Allowance,
}

impl<'s> Opener<'s> {
    pub(super) fn new(expect: Expect, sink: Sink<'s>) -> Self {
        Self {
            expect,
            sink,
            #[cfg(feature = "archives")]
            unpacked: super::archive::Allowance::of_input(),
        }
    }

    pub(super) fn path(&mut self, path: &Path) -> Result<(), Error> {
        if path.is_dir() {
            return self.directory(path);
        }
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| cannot_read(&name, &error))?;
        #[cfg(feature = "archives")]
        if super::archive::is_zip_file(&file).map_err(|error| cannot_read(&name, &error))? {
            return self.zip(&name, io::BufReader::new(file));
        }
        self.stream(&name, Box::new(file))
    }

    pub(super) fn stream(&mut self, name: &str, stream: Stream<'_>) -> Result<(), Error> {
        #[cfg(feature = "archives")]
        let Some(stream) = self.unless_archive(name, stream)? else {
            return Ok(());
        };
        let expects_objects = self.expect == Expect::Objects;
        let mut splitter = self
            .splitter(name, stream)
            .map_err(|e| cannot_read(name, &e))?;
        (splitter.sink)(opened(name, Origin::Named));
        if expects_objects {
            splitter.check_content().map_err(|e| e.context(name))?;
        }
        splitter.stream();
        splitter.finish().map_err(|error| cannot_read(name, &error))
    }

    fn directory(&mut self, root: &Path) -> Result<(), Error> {
        let files = directory::files(root)?;
        self.aside(Aside::Tree);
        let absolute = std::path::absolute(root).unwrap_or_default();
        self.captured(Capture::in_path(&absolute.to_string_lossy(), None));
        for file in files {
            let name = file.path.display().to_string();
            self.captured(Capture::in_path(&name, None));
            match file.role {
                Ok(Role::Log(log)) => self.aside(Aside::Log(log, Log::File(file.path))),
                Ok(role) => self.entry(&name, role, disk::open(&file.path)),
                Err(cause) => self.fail(&name, cannot_read(&name, &cause)),
            }
        }
        Ok(())
    }

    /// Reads a file that was found in a directory or an archive.
    pub(super) fn entry(&mut self, name: &str, role: Role, file: io::Result<impl Read>) {
        if let Err(cause) = file.and_then(|file| self.read_entry(name, role, Box::new(file))) {
            self.fail(name, cannot_read(name, &cause));
        }
    }

    fn read_entry(&mut self, name: &str, role: Role, file: Stream<'_>) -> io::Result<()> {
        match role {
            Role::Objects => {
                #[cfg(feature = "archives")]
                let file = self.gunzipped(file)?;
                let expects_objects = self.expect == Expect::Objects;
                let mut splitter = self.splitter(name, file)?;
                let mentions_type = splitter.mentions_type();
                (splitter.sink)(opened(name, Origin::Found { mentions_type }));
                match splitter.check_content() {
                    Err(error) if expects_objects => splitter.report(error.context(name)),
                    _ => splitter.stream(),
                }
                splitter.finish()?;
            }
            Role::DumpedLogs => {
                let mut splitter = self.splitter(name, file)?;
                (splitter.sink)(opened(name, Origin::Named));
                splitter.skip_between_documents();
                splitter.finish()?;
            }
            Role::Log(log) => self.aside(Aside::Log(log, Log::read(file)?)),
            Role::Timestamps => {
                let mut text = Vec::new();
                encoding::as_utf8(file.take(MAX_TIMESTAMPS_BYTES))?.read_to_end(&mut text)?;
                self.captured(Capture::in_timestamps(&String::from_utf8_lossy(&text)));
            }
            Role::Archive => (self.sink)(opened(name, Origin::Archive)),
        }
        Ok(())
    }

    fn splitter<'r>(&'r mut self, name: &str, stream: Stream<'r>) -> io::Result<Splitter<'r>> {
        let window = Window::new(name, Box::new(encoding::as_utf8(stream)?));
        Ok(Splitter::new(window, self.sink))
    }

    /// Reports what is an error whatever the file holds.
    pub(super) fn fail(&mut self, name: &str, error: Error) {
        (self.sink)(opened(name, Origin::Named));
        (self.sink)(Part::Unreadable(error));
    }

    pub(super) fn captured(&mut self, capture: Option<Capture>) {
        if let Some(capture) = capture {
            self.aside(Aside::Captured(capture));
        }
    }

    pub(super) fn aside(&mut self, aside: Aside) {
        (self.sink)(Part::Aside(aside));
    }
}

fn opened(name: &str, origin: Origin) -> Part<'static> {
    let name = name.to_owned();
    Part::Opened(Opened { name, origin })
}
