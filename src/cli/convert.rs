//! `sokolean convert`.

use std::path::PathBuf;

use clap::ValueHint;
use sokolean::{Format, WriteError, Writer};

use super::failure::{Exit, Failure};
use super::levels::Levels;
use super::output::OutputFile;
use super::{input, terminal};

const EXAMPLES: &str = "\
Examples:
  sokolean convert levels.slc -o levels.sok
  sokolean convert levels.xsb --level 3 -o map.in       One level, as a course map
  sokolean convert levels.sok --level 1-10 -o ten.sok";

/// Write levels in another format
///
/// It warns of whatever the new format cannot hold. A faulty level is copied as it is, so that the
/// others keep their positions, and the exit code is then 2.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The level file, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Only these levels, by position from 1, such as 3 or 1-10,15
    #[arg(long, value_name = "N")]
    level: Option<Levels>,
    /// The file to write: .xsb, .sok, .slc, or .in for a course map
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let path = &args.output;
    let format = Format::from_path(path).ok_or_else(|| {
        Failure::bad_input(format!(
            "{}: the name must end in .xsb, .sok, .slc or .in",
            path.display()
        ))
    })?;
    let collection = input::open(&args.file)?;
    let name = collection.name();
    let levels = Levels::within(args.level.as_ref(), &collection)?;
    if format == Format::Course && levels.count() > 1 {
        let count = collection.level_count();
        let advice = "and a course map holds one: choose it with --level";
        return Err(Failure::bad_input(format!("{name} has {count} levels, {advice}")));
    }

    let failed = |error| Failure::write(path, error);
    let about = collection.about()?;
    let mut writer = Writer::new(OutputFile::create(path)?, format, &about).map_err(failed)?;
    let mut exit = Exit::Done;
    for entry in levels.entries(&collection) {
        entry.warnings.iter().for_each(terminal::warn);
        match &entry.level {
            // With no sound level to keep, or no way to read on, there is nothing to write.
            Err(fault) if levels.count() == 1 || fault.line().is_none() => {
                return Err(fault.clone().into());
            }
            Err(fault) => exit = Failure::from(fault.clone()).report(),
            Ok(_) => {}
        }
        writer.write(&entry).map_err(|error| match error {
            WriteError::Io(error) => failed(error),
            _ => Failure::bad_input(format!("{name}: level {}: {error}", entry.position)),
        })?;
    }
    let losses = writer.losses();
    writer.finish().map_err(failed)?.commit()?;
    losses.iter().for_each(|loss| terminal::warn(format_args!("{}: {loss}", path.display())));
    Ok(exit)
}
