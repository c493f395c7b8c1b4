//! What a command can declare that it takes. A declaration carries the type of its value, so the
//! handler reads an argument through the same constant that the parser and the help read.

use std::ffi::OsStr;

/// Anything that a command can list among its parameters.
pub trait Parameter {
    fn syntax(&self) -> Vec<Syntax>;
}

/// How a parameter is typed, which is all that the parser and the help need to know of it.
pub enum Syntax {
    /// At most one of these flags may be given.
    Flags(Vec<Flag>),
    Option {
        name: &'static str,
        value: ValueSyntax,
        help: &'static str,
    },
    Positional {
        name: &'static str,
        value: ValueSyntax,
        count: Count,
    },
}

/// How many operands a positional argument takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Count {
    One,
    /// All that are left.
    Many,
    /// All that are left, which must follow `--`.
    AfterDashes,
}

/// How a value is typed.
pub enum ValueSyntax {
    OneOf(Vec<&'static str>),
    /// The help shows this placeholder, such as `PATH`.
    Free(&'static str),
}

/// `--name`, with no value.
#[derive(Clone, Copy)]
pub struct Flag {
    pub name: &'static str,
    /// The help leaves out a flag that has none.
    pub help: Option<&'static str>,
}

impl Flag {
    pub const JSON: Flag = Flag::new("json", "Print the result as JSON");
    pub const DRY_RUN: Flag = Flag::new("dry-run", "Say what would be done, and do nothing");

    pub const fn new(name: &'static str, help: &'static str) -> Flag {
        Flag { name, help: Some(help) }
    }

    /// A flag that only this program passes, to a copy of itself.
    pub const fn internal(name: &'static str) -> Flag {
        Flag { name, help: None }
    }
}

/// Flags that do not go together, and what each one means.
pub struct FlagChoice<T: 'static>(pub &'static [(Flag, T)]);

/// `--name VALUE`. If it is given twice, the last value counts.
pub struct ValueOption<T: 'static> {
    pub name: &'static str,
    pub value: Value<T>,
    pub help: &'static str,
}

/// A value that is known by its place on the command line.
pub struct Positional<T: 'static> {
    /// The name tells this argument from the command's others, and is never shown.
    pub name: &'static str,
    pub value: Value<T>,
}

/// A positional argument that may be given several times.
pub struct Repeated<'a, T: 'static>(pub &'a Positional<T>, pub Count);

/// The values that an option or a positional argument accepts.
pub enum Value<T: 'static> {
    OneOf(&'static [(&'static str, T)]),
    /// One of these words, and what to make of it.
    Word(&'static [&'static str], fn(&str) -> T),
    Free {
        placeholder: &'static str,
        /// What the value must be, to complete the sentence "expected ...".
        expected: &'static str,
        parse: fn(&OsStr) -> Option<T>,
    },
}

impl<T: Clone> Value<T> {
    pub fn parse(&self, typed: &OsStr) -> Option<T> {
        match self {
            Value::OneOf(words) => words.iter().find(|(word, _)| typed == *word).map(|(_, it)| it.clone()),
            Value::Word(words, read) => words.iter().find(|word| typed == **word).map(|word| read(word)),
            Value::Free { parse, .. } => parse(typed),
        }
    }
}

impl<T> Value<T> {
    /// What the value must be, to complete the sentence "expected ...".
    pub fn expected(&self) -> String {
        match (self, self.syntax()) {
            (Value::Free { expected, .. }, _) => (*expected).to_owned(),
            (_, ValueSyntax::OneOf(words)) => match words.split_last() {
                Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
                _ => words.concat(),
            },
            (_, ValueSyntax::Free(placeholder)) => placeholder.to_owned(),
        }
    }

    fn syntax(&self) -> ValueSyntax {
        match self {
            Value::OneOf(words) => ValueSyntax::OneOf(words.iter().map(|(word, _)| *word).collect()),
            Value::Word(words, _) => ValueSyntax::OneOf(words.to_vec()),
            Value::Free { placeholder, .. } => ValueSyntax::Free(placeholder),
        }
    }
}

impl Parameter for Flag {
    fn syntax(&self) -> Vec<Syntax> {
        vec![Syntax::Flags(vec![*self])]
    }
}

impl<T> Parameter for FlagChoice<T> {
    fn syntax(&self) -> Vec<Syntax> {
        vec![Syntax::Flags(self.0.iter().map(|(flag, _)| *flag).collect())]
    }
}

impl<T> Parameter for ValueOption<T> {
    fn syntax(&self) -> Vec<Syntax> {
        vec![Syntax::Option { name: self.name, value: self.value.syntax(), help: self.help }]
    }
}

impl<T> Parameter for Positional<T> {
    fn syntax(&self) -> Vec<Syntax> {
        Repeated(self, Count::One).syntax()
    }
}

impl<T> Parameter for Repeated<'_, T> {
    fn syntax(&self) -> Vec<Syntax> {
        vec![Syntax::Positional { name: self.0.name, value: self.0.value.syntax(), count: self.1 }]
    }
}
