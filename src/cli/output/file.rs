//! The file named with `-o`, which is replaced whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use sokolean::system;
use tempfile::TempPath;

use crate::cli::system::{Failure, os, terminal};

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// A file being written. Until [`commit`](Self::commit), what had its name is untouched, and
/// dropping it leaves nothing behind. A device or a pipe is written directly.
pub struct OutputFile {
    name: PathBuf,
    file: Shown<BufWriter<File>>,
    temporary: Option<TempPath>,
}

impl OutputFile {
    /// Checks that `path` can be written, and leaves no trace. Call it before long work.
    pub fn check(path: &Path) -> Result<(), Failure> {
        // Opening a pipe would wait for its reader, and closing it would send that reader away.
        if is_stream(path) && !os::is_reserved(path) {
            return Ok(());
        }
        Self::create(path)?;
        may_replace(&target(path)).map_err(|error| Failure::write(path, error))
    }

    pub fn create(path: &Path) -> Result<Self, Failure> {
        Self::open(path).map_err(|error| Failure::write(path, error))
    }

    fn open(path: &Path) -> io::Result<Self> {
        if os::is_reserved(path) {
            return Err(io::Error::other("the system keeps this name for a device"));
        }
        let (file, temporary) = if is_stream(path) {
            (OpenOptions::new().append(true).open(path)?, None)
        } else {
            let (file, temporary) = tempfile::Builder::new()
                .prefix(".sokolean-")
                .suffix(".tmp")
                .make_in(folder(path), |path| File::create_new(path))?
                .into_parts();
            if let Some(old) = fs::metadata(path).ok().filter(|old| old.is_file()) {
                file.set_permissions(old.permissions())?;
            }
            (file, Some(temporary))
        };
        let file = Shown { is_terminal: file.is_terminal(), out: BufWriter::new(file) };
        Ok(Self { name: path.to_owned(), file, temporary })
    }

    /// Where all that has been written can be read. `None` for a device or a pipe.
    pub fn written(&mut self) -> Result<Option<&Path>, Failure> {
        self.file.flush().map_err(|error| Failure::write(&self.name, error))?;
        Ok(self.temporary.as_deref())
    }

    /// Puts the finished file in its place. After a failure nothing is left of it.
    pub fn commit(mut self) -> Result<(), Failure> {
        self.seal().and_then(|()| self.rename())
    }

    /// Puts the finished file in its place if `allowed`. If it cannot go there it is kept beside
    /// that place, and the failure says under which name.
    pub fn commit_or_keep(mut self, allowed: Result<(), Failure>) -> Result<(), Failure> {
        self.seal()?;
        allowed.and_then(|()| self.rename()).map_err(|failure| match self.keep_beside() {
            Some(kept) => {
                let cause = failure.message.unwrap_or_default();
                Failure::new(failure.exit, format!("{cause}\nThe result is in {}", kept.display()))
            }
            None => failure,
        })
    }

    fn seal(&mut self) -> Result<(), Failure> {
        if self.written()?.is_some() {
            system::sync(self.file.out.get_ref()).map_err(|it| Failure::write(&self.name, it))?;
        }
        Ok(())
    }

    fn rename(&mut self) -> Result<(), Failure> {
        let Some(temporary) = &mut self.temporary else { return Ok(()) };
        let target = target(&self.name);
        let renamed = may_replace(&target).and_then(|()| system::rename(temporary, &target));
        temporary.disable_cleanup(renamed.is_ok());
        renamed.map_err(|error| Failure::write(&self.name, error))
    }

    /// Gives the file the first free name of `mine.1.sok`, `mine.2.sok` and so on, for `mine.sok`.
    fn keep_beside(&mut self) -> Option<PathBuf> {
        let (mut temporary, target) = (self.temporary.take()?, target(&self.name));
        let extension = self.name.extension().unwrap_or_default().to_string_lossy();
        for name in (1..).map(|number| target.with_extension(format!("{number}.{extension}"))) {
            match temporary.persist_noclobber(&name) {
                Ok(()) => return Some(name),
                Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => {
                    temporary = failed.path
                }
                Err(failed) => return failed.path.keep().ok(),
            }
        }
        None
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// An output that may be a terminal, which must not act on the control codes of a title.
pub struct Shown<W> {
    pub out: W,
    pub is_terminal: bool,
}

impl<W: Write> Write for Shown<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_terminal {
            return self.out.write(bytes);
        }
        let text = String::from_utf8_lossy(bytes);
        let lines = Vec::from_iter(text.split('\n').map(terminal::safe));
        self.out.write_all(lines.join("\n").as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A rename would replace a read-only file, so this asks to write the file itself.
fn may_replace(target: &Path) -> io::Result<()> {
    if target.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
        return Err(ErrorKind::IsADirectory.into());
    }
    match OpenOptions::new().write(true).open(target) {
        // Windows has a code of its own for a file that is in use, and the rename waits for that.
        Err(error) if cfg!(windows) && error.kind() != ErrorKind::PermissionDenied => Ok(()),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}

/// The file that writing to `path` replaces. It need not exist.
pub fn target(path: &Path) -> PathBuf {
    links(path).last().unwrap_or_else(|| path.to_owned())
}

/// Where the temporary files of an output go.
pub fn folder(path: &Path) -> PathBuf {
    match target(path).parent() {
        _ if is_stream(path) => std::env::temp_dir(),
        Some(folder) if !folder.as_os_str().is_empty() => folder.to_owned(),
        _ => ".".into(),
    }
}

/// `path`, then each path that it leads to by symbolic links. The last need not exist.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS)
}

/// Whether `path` is a device, a pipe, or a name for an open descriptor such as `/dev/stdout`.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| {
        let is_descriptor =
            |link: PathBuf| link.starts_with("/dev/fd") || link.starts_with("/proc");
        !found.is_dir() && (!found.is_file() || links(path).any(is_descriptor))
    })
}
