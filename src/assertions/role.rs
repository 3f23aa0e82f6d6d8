//! [`Role`], the ARIA roles that locators, assertions and the templates of `to_match_aria_snapshot`
//! can name.

macro_rules! roles {
    ($($variant:ident = $name:literal,)*) => {
        /// An ARIA role, for `get_by_role`. Each is the role's own name with a capital first
        /// letter, so `listitem` is `Role::Listitem`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Role {
            $(#[doc = concat!("The `", $name, "` role.")] $variant,)*
        }

        impl Role {
            pub(crate) const NAMES: &[&str] = &[$($name),*];

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

roles! {
    Alert = "alert",
    Alertdialog = "alertdialog",
    Application = "application",
    Article = "article",
    Banner = "banner",
    Blockquote = "blockquote",
    Button = "button",
    Caption = "caption",
    Cell = "cell",
    Checkbox = "checkbox",
    Code = "code",
    Columnheader = "columnheader",
    Combobox = "combobox",
    Complementary = "complementary",
    Contentinfo = "contentinfo",
    Definition = "definition",
    Deletion = "deletion",
    Dialog = "dialog",
    Directory = "directory",
    Document = "document",
    Emphasis = "emphasis",
    Feed = "feed",
    Figure = "figure",
    Form = "form",
    Grid = "grid",
    Gridcell = "gridcell",
    Group = "group",
    Heading = "heading",
    Img = "img",
    Insertion = "insertion",
    Link = "link",
    List = "list",
    Listbox = "listbox",
    Listitem = "listitem",
    Log = "log",
    Main = "main",
    Mark = "mark",
    Marquee = "marquee",
    Math = "math",
    Menu = "menu",
    Menubar = "menubar",
    Menuitem = "menuitem",
    Menuitemcheckbox = "menuitemcheckbox",
    Menuitemradio = "menuitemradio",
    Meter = "meter",
    Navigation = "navigation",
    Note = "note",
    Option = "option",
    Paragraph = "paragraph",
    Progressbar = "progressbar",
    Radio = "radio",
    Radiogroup = "radiogroup",
    Region = "region",
    Row = "row",
    Rowgroup = "rowgroup",
    Rowheader = "rowheader",
    Scrollbar = "scrollbar",
    Search = "search",
    Searchbox = "searchbox",
    Separator = "separator",
    Slider = "slider",
    Spinbutton = "spinbutton",
    Status = "status",
    Strong = "strong",
    Subscript = "subscript",
    Superscript = "superscript",
    Switch = "switch",
    Tab = "tab",
    Table = "table",
    Tablist = "tablist",
    Tabpanel = "tabpanel",
    Term = "term",
    Textbox = "textbox",
    Time = "time",
    Timer = "timer",
    Toolbar = "toolbar",
    Tooltip = "tooltip",
    Tree = "tree",
    Treegrid = "treegrid",
    Treeitem = "treeitem",
}
