//! `sokolean completions`.

use std::io::{self, Write};

use clap::{Command, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::cli::system::{Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  sokolean completions bash > ~/.local/share/bash-completion/completions/sokolean
  sokolean completions zsh > ~/.zfunc/_sokolean
  sokolean completions fish > ~/.config/fish/completions/sokolean.fish
  sokolean completions man | man -l -";

/// Print a shell's completion script, or the man page
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A shell, or man
    #[arg(value_name = "SHELL|man")]
    target: Target,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Bash,
    Elvish,
    Fish,
    Powershell,
    Zsh,
    Man,
}

pub fn run(args: &Args, program: Command) -> Result<Exit, Failure> {
    // The generator panics if a write fails, so it does not get standard output itself.
    let script = |shell| {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut program.clone(), "sokolean", &mut script);
        script
    };
    let text = match args.target {
        Target::Bash => script(Shell::Bash),
        Target::Elvish => script(Shell::Elvish),
        Target::Fish => script(Shell::Fish),
        Target::Powershell => script(Shell::PowerShell),
        Target::Zsh => script(Shell::Zsh),
        Target::Man => man_page(program).map_err(Failure::stdout)?,
    };
    io::stdout().write_all(&text).map_err(Failure::stdout)?;
    Ok(Exit::Done)
}

/// One page for the whole program, with a section for each command.
fn man_page(program: Command) -> io::Result<Vec<u8>> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let mut page = Vec::new();
    let man = Man::new(program.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    examples(&program, &mut page)?;
    for command in program.get_subcommands() {
        let heading = format!("SOKOLEAN {}", command.get_name().to_uppercase());
        Roff::new().control("SH", [heading.as_str()]).to_writer(&mut page)?;
        let man = Man::new(command.clone());
        let mut sections = Vec::new();
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        for line in String::from_utf8_lossy(&sections).lines() {
            writeln!(page, "{}", if line.starts_with(".SH") { ".PP" } else { line })?;
        }
        examples(command, &mut page)?;
    }
    Ok(page)
}

/// The text below a command's help, with its lines as they are.
fn examples(command: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let text = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let mut roff = Roff::new();
    roff.control("PP", []).control("nf", []);
    for line in text.lines() {
        roff.text([roman(line)]);
    }
    roff.control("fi", []).to_writer(page)
}
