//! `sokolean convert`.

use std::path::PathBuf;

use clap::ValueHint;
use sokolean::{Format, WriteError, Writer};

use super::failure::{Exit, Failure};
use super::input::SelectionArgs;
use super::memory::Budget;
use super::output::{LevelFile, OutputFile};
use super::terminal;

const EXAMPLES: &str = "\
Examples:
  sokolean convert levels.slc -o levels.sok
  sokolean convert levels.xsb --level 3 -o map.in       One level, as a course map
  sokolean convert levels.sok --level 1-10 -o ten.sok";

/// Write levels in another format
///
/// It warns of whatever the new format cannot hold. A faulty level is copied as it is, so that the
/// others keep their positions, and the exit code is then 2. It replaces a level file only if every
/// level, route and note of that file is in the new one.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: SelectionArgs,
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
    let (selection, budget) = args.input.open(Budget::of_machine())?;
    let (collection, levels) = (selection.collection(), selection.level_count());
    let name = collection.name();
    if format == Format::Course && levels > 1 {
        let count = collection.level_count();
        let advice = "and a course map holds one: choose it with --level";
        return Err(Failure::bad_input(format!("{name} has {count} levels, {advice}")));
    }

    let failed = |error| Failure::write(path, error);
    let about = collection.about()?;
    let mut writer = Writer::new(OutputFile::create(path)?, format, &about).map_err(failed)?;
    let mut exit = Exit::Done;
    for entry in selection.entries() {
        entry.warnings.iter().for_each(terminal::warn);
        match &entry.level {
            // With no sound level to keep, or no way to read on, there is nothing to write.
            Err(fault) if levels == 1 || fault.line().is_none() => {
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
    let mut file = writer.finish().map_err(failed)?;
    if let Some(old) = LevelFile::at(path, budget)? {
        old.check_kept_in(&file.read_back()?)?;
    }
    file.commit()?;
    losses.iter().for_each(|loss| terminal::warn(format_args!("{}: {loss}", path.display())));
    Ok(exit)
}
