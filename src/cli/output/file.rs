//! The file named with `-o`, which is replaced whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use sokolean::Collection;
use tempfile::TempPath;

use crate::cli::failure::Failure;
use crate::cli::os;

/// As many symbolic links as Linux follows.
const MAX_LINKS: usize = 40;

/// A file being written. Until [`commit`](Self::commit), what had its name is untouched, and
/// dropping it leaves nothing behind. A device or a pipe is written directly.
pub struct OutputFile {
    name: PathBuf,
    file: BufWriter<File>,
    /// The temporary file, and what it will replace.
    rename: Option<(TempPath, PathBuf)>,
}

impl OutputFile {
    /// Checks that `path` can be written, and leaves no trace. Call it before long work.
    pub fn check(path: &Path) -> Result<(), Failure> {
        // Opening a pipe would wait for its reader, and closing it would send that reader away.
        if is_stream(path) && !os::is_reserved(path) {
            Ok(())
        } else {
            Self::create(path).map(drop)
        }
    }

    pub fn create(path: &Path) -> Result<Self, Failure> {
        Self::open(path).map_err(|error| Failure::write(path, error))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let name = path.to_owned();
        if os::is_reserved(path) {
            return Err(io::Error::other("the system keeps this name for a device"));
        }
        if is_stream(path) {
            let file = BufWriter::new(OpenOptions::new().append(true).open(path)?);
            return Ok(Self { name, file, rename: None });
        }
        let target = links(path).last().unwrap_or_else(|| path.to_owned());
        // A rename would replace a read-only file, so ask to write the file itself first.
        let existing = match OpenOptions::new().write(true).open(&target) {
            Ok(file) => Some(file.metadata()?.permissions()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        if target.as_os_str().to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".sokolean-")
            .suffix(".tmp")
            .make_in(folder.unwrap_or(Path::new(".")), |path| File::create_new(path))?
            .into_parts();
        if let Some(permissions) = existing {
            file.set_permissions(permissions)?;
        }
        Ok(Self { name, file: BufWriter::new(file), rename: Some((temporary, target)) })
    }

    /// The levels that have been written. It must not be a device or a pipe.
    pub fn read_back(&mut self) -> Result<Collection, Failure> {
        self.file.flush().map_err(|error| Failure::write(&self.name, error))?;
        let (temporary, _) = self.rename.as_ref().expect("only a plain file is read back");
        Collection::open(temporary)
            .map_err(|error| Failure::write(&self.name, io::Error::other(error.reason())))
    }

    /// Puts the finished file in its place.
    pub fn commit(mut self) -> Result<(), Failure> {
        let done = self.file.flush().and_then(|()| {
            let Some((temporary, target)) = self.rename else { return Ok(()) };
            sokolean::system::sync(self.file.get_ref())?;
            Ok(temporary.persist(target)?)
        });
        done.map_err(|error| Failure::write(&self.name, error))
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
