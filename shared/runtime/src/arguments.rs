//! The command line of each program.

use clap::{ArgAction, Command, Parser, builder::BoolishValueParser};

/// Parses the arguments, or exits with the usage. In a variable, a switch may be `1`, `yes` or `on` as well as `true`.
pub fn arguments<T: Parser>() -> T {
    parse(T::command())
}

/// As [`arguments`], for a program that users call by these words.
pub fn arguments_as<T: Parser>(words: &'static str) -> T {
    parse(T::command().bin_name(words))
}

fn parse<T: Parser>(command: Command) -> T {
    let mut command = with_lenient_switches(command);
    T::from_arg_matches(&command.get_matches_mut()).unwrap_or_else(|error| error.format(&mut command).exit())
}

fn with_lenient_switches(command: Command) -> Command {
    let command = command.mut_args(|argument| match argument.get_action() {
        ArgAction::SetTrue => argument.value_parser(BoolishValueParser::new()),
        _ => argument,
    });
    command.mut_subcommands(with_lenient_switches)
}
