//! Internal to gfxc: IR clean-up, expansion and analyses.
