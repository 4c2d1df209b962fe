//! Plain-text tables of figures, for `gfxc stats` and `gfxc compare`.

use gfxc_driver::stats::Figures;

/// A heading, and how to get its figure.
pub type Column = (&'static str, fn(&Figures) -> Option<u32>);

pub const RESOURCES: &[Column] = &[
    ("wave", |row| Some(row.wave_size)),
    ("vgprs", |row| Some(row.vgprs)),
    ("agprs", |row| Some(row.agprs)),
    ("sgprs", |row| Some(row.sgprs)),
    ("vspills", |row| Some(row.spilled_vgprs)),
    ("sspills", |row| Some(row.spilled_sgprs)),
    ("lds", |row| Some(row.lds_bytes)),
    ("frame", |row| Some(row.frame_bytes)),
    ("scratch", |row| Some(row.scratch_bytes)),
    ("occupancy", |row| row.occupancy),
    ("bytes", |row| Some(row.code_bytes)),
    ("insts", |row| Some(row.instructions)),
];

pub const MIX: &[Column] = &[
    ("valu", |row| Some(row.mix.vector_alu)),
    ("matrix", |row| Some(row.mix.matrix)),
    ("salu", |row| Some(row.mix.scalar_alu)),
    ("vmem", |row| Some(row.mix.vector_memory)),
    ("smem", |row| Some(row.mix.scalar_memory)),
    ("ds", |row| Some(row.mix.lds)),
    ("branch", |row| Some(row.mix.branches)),
    ("wait", |row| Some(row.mix.waits)),
    ("other", |row| Some(row.mix.other)),
];

pub fn cell((heading, figure): &Column, row: &Figures) -> String {
    let prefix = if *heading == "scratch" && !row.scratch_is_bounded { ">=" } else { "" };
    figure(row).map_or("-".into(), |figure| format!("{prefix}{figure}"))
}

/// Names come from the input, which must not be able to steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The first `text_columns` are aligned to the left, and the others to the right.
pub fn render(rows: &[Vec<String>], text_columns: usize) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let mut text = String::new();
    for row in rows {
        for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
            let (cell, padding) = (printable(cell), " ".repeat(width - cell.chars().count()));
            text.extend(if column < text_columns { [&cell, &padding, "  "] } else { [&padding, &cell, "  "] });
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}
