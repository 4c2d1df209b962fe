//! Internal to gfxc: IR interpreter and machine simulator.
