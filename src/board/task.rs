//! The form for a new task: where it runs, its branch, and its first prompt.

use crate::agent::request::CommandLine;
use crate::board::keys::Key;
use crate::board::layout::Size;
use crate::board::line::Line;
use crate::text::clip;
use crate::wire::git::BranchName;
use crate::wire::server::ServerName;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Server,
    Folder,
    Branch,
    Prompt,
}

const FIELDS: [(Field, &str); 4] = [
    (Field::Server, "Server: "),
    (Field::Folder, "Folder: "),
    (Field::Branch, "Branch: "),
    (Field::Prompt, "Prompt: "),
];

#[derive(Clone, Debug)]
pub struct TaskForm {
    lines: [Line; FIELDS.len()],
    /// A board of one server has no field for that.
    first: Field,
    focused: Field,
}

impl TaskForm {
    pub fn new(server: Option<&ServerName>, folder: &str, is_everywhere: bool) -> TaskForm {
        let server = server.map(ServerName::to_string).unwrap_or_default();
        TaskForm {
            lines: [server, folder.to_owned(), String::new(), String::new()].map(Line::of),
            first: if is_everywhere { Field::Server } else { Field::Folder },
            focused: Field::Branch,
        }
    }

    pub fn is_at_its_prompt(&self) -> bool {
        self.focused == Field::Prompt
    }

    pub fn prompt(&self) -> &Line {
        &self.lines[Field::Prompt as usize]
    }

    /// A branch has no spaces, so one ends it, and a whole task can be typed as one line.
    pub fn edit(&mut self, key: Key) {
        let place = self.focused as usize;
        match (self.focused, key) {
            (_, Key::BackTab | Key::Up) => self.focus(place.saturating_sub(1)),
            (Field::Prompt, Key::Tab) => self.focused = self.first,
            (Field::Prompt, _) => self.lines[place].edit(key),
            (Field::Branch, Key::Char(' ')) => self.focus(place + 1),
            (_, Key::Tab | Key::Down | Key::Enter | Key::NewLine | Key::Char('\n')) => self.focus(place + 1),
            _ => self.lines[place].edit(key),
        }
    }

    pub fn rows(&self, room: Size) -> Vec<String> {
        let shown = &FIELDS[self.first as usize..];
        let rows_of = |(field, label): &(Field, &str)| match &self.lines[*field as usize] {
            line if *field == self.focused => line.labelled_rows(
                label,
                Size { height: room.height.saturating_sub(shown.len() - 1).max(1), ..room },
            ),
            line => {
                vec![clip(&format!("{label}{}", line.text().lines().next().unwrap_or_default()), room.width)]
            }
        };
        shown.iter().flat_map(rows_of).collect()
    }

    /// What a sentence calls the task.
    pub fn called(&self) -> String {
        self.text(Field::Branch).or(self.text(Field::Folder)).unwrap_or_default()
    }

    /// The `open` that starts it, and the server to run that on. A field that is wrong gets the cursor.
    pub fn command(&mut self) -> Result<(Option<ServerName>, CommandLine), String> {
        self.checked_command().map_err(|(field, why)| {
            self.focused = field;
            why
        })
    }

    fn checked_command(&self) -> Result<(Option<ServerName>, CommandLine), (Field, String)> {
        let parse =
            |name: String| ServerName::parse(&name).ok_or((Field::Server, format!("{name} names no server")));
        let server = self.text(Field::Server).map(parse).transpose()?;
        let mut args = Vec::new();
        if let Some(branch) = self.text(Field::Branch) {
            BranchName::parse(&branch)
                .ok_or((Field::Branch, format!("git takes no branch called {branch}")))?;
            args.push(format!("--branch={branch}"));
        }
        let input = self.text(Field::Prompt).map(|_| self.prompt().text()).unwrap_or_default();
        args.extend((!input.is_empty()).then(|| "--prompt=-".to_owned()));
        args.extend(input.starts_with('/').then(|| "--expand".to_owned()));
        let folder = self.text(Field::Folder).ok_or((Field::Folder, "it needs a folder".to_owned()))?;
        args.extend(["--".to_owned(), folder]);
        let line = CommandLine { word: "open".to_owned(), args, input, timeout: None, outlives_sender: true };
        Ok((server, line))
    }

    fn text(&self, field: Field) -> Option<String> {
        Some(self.lines[field as usize].text().trim().to_owned()).filter(|text| !text.is_empty())
    }

    fn focus(&mut self, place: usize) {
        self.focused = FIELDS[place.clamp(self.first as usize, FIELDS.len() - 1)].0;
    }
}
