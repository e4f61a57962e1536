//! `sokolean convert`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use clap::ValueHint;
use sokolean::{Format, Selection, WriteError, Writer};

use crate::cli::args::{AfterArg, SelectionArgs, input};
use crate::cli::output::{self, Interrupt, OutputFile, Shown, Turn, existing};
use crate::cli::system::{Budget, Exit, Failure, signals, terminal};

const EXAMPLES: &str = "\
Examples:
  sokolean convert levels.slc -o levels.sok
  sokolean convert levels.xsb --level 3 -o map.in       One level, as a course map
  sokolean convert levels.sok --level 1-10 -o ten.sok
  sokolean convert levels.slc --level 3 -o -            One level, to look at or to pipe
  sokolean convert map.in --after RRUL -o -             The position after some moves";

/// Write levels in another format
///
/// It warns of whatever the new format cannot hold. A faulty level is copied as it is, so that the
/// others keep their positions, and the exit code is then 2. It replaces a file only if the new one has
/// every line of it.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: SelectionArgs,
    #[command(flatten)]
    after: AfterArg,
    /// The file to write: .xsb, .sok, .slc, .in for a course map, or - for XSB on standard output
    #[arg(short, long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<Exit, Failure> {
    let path = &output::expand(&args.output, Some(&input::name(args.input.file.path())))?;
    let to_stdout = path == Path::new("-");
    let format = Format::from_path(path).or(to_stdout.then_some(Format::Xsb)).ok_or_else(|| {
        Failure::bad_input(format!(
            "{}: the name must end in .xsb, .sok, .slc or .in",
            path.display()
        ))
    })?;
    let (selection, _) = args.input.open(Budget::of_machine())?;
    args.after.refuse_several(&selection)?;
    if format == Format::Course && selection.level_count() > 1 {
        let (name, count) = (selection.collection().name(), selection.collection().level_count());
        let advice = "and a course map holds one: choose it with --level";
        return Err(Failure::bad_input(format!("{name} has {count} levels, {advice}")));
    }
    if to_stdout {
        let is_terminal = io::stdout().is_terminal();
        let mut out = Shown { out: BufWriter::new(io::stdout().lock()), is_terminal };
        let (exit, losses) =
            write(args, &selection, format, &mut out, Path::new("standard output"))?;
        losses.iter().for_each(|loss| terminal::warn(format_args!("standard output: {loss}")));
        return Ok(exit);
    }
    OutputFile::check(path)?;
    let mut file = OutputFile::create(path)?;
    if file.written()?.is_some() {
        // A signal must not leave the temporary file behind.
        signals::stop_flag();
    }
    let interrupt = Interrupt::from_now();
    let (exit, losses) = write(args, &selection, format, &mut file, path)?;
    let mut turn = None;
    if let Some(new) = file.written()? {
        turn = Some(Turn::wait_for(&output::target(path), interrupt)?);
        existing::refuse_loss(path, new)?;
    }
    file.commit_or_keep(Ok(()))?;
    drop(turn);
    losses.iter().for_each(|loss| terminal::warn(format_args!("{}: {loss}", path.display())));
    Ok(exit)
}

/// Returns the exit code, and what the format could not hold.
fn write(
    args: &Args,
    selection: &Selection,
    format: Format,
    out: &mut dyn Write,
    path: &Path,
) -> Result<(Exit, Vec<String>), Failure> {
    let (name, about) = (selection.collection().name(), selection.collection().about()?);
    let (failed, interrupt) = (|error| Failure::write(path, error), Interrupt::from_now());
    // The position is found first, so that illegal moves write nothing.
    let mut position = args.after.is_given().then(|| selection.entries().next()).flatten();
    let apply = |entry| args.after.apply(entry, Budget::of_machine());
    let left_out = position.as_mut().map_or(Ok(0), apply)?;
    let entries = || selection.entries().map(|entry| position.clone().unwrap_or(entry));
    let mut writer = Writer::for_entries(out, format, &about, entries()).map_err(failed)?;
    let mut exit = Exit::Done;
    for entry in entries() {
        interrupt.check(path)?;
        entry.warnings.iter().for_each(terminal::warn);
        match &entry.level {
            // With no sound level to keep, or no way to read on, there is nothing to write.
            Err(fault) if selection.level_count() == 1 || fault.line().is_none() => {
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
    let mut losses = writer.losses();
    losses
        .extend((left_out > 0).then(|| {
            "stored routes that do not win by way of these moves are left out".to_owned()
        }));
    writer.finish().map_err(failed)?;
    Ok((exit, losses))
}
