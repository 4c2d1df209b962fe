//! How each IR value is used, which decides what can be folded into its users.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gfxc_ir::{Body, Value};

use crate::analysis::flow::Flow;

pub struct Uses {
    pub counts: SecondaryMap<Value, u32>,
    /// The uses as the address of an access that can take the value's arguments instead.
    as_address: SecondaryMap<Value, u32>,
    last_user: SecondaryMap<Value, PackedOption<Value>>,
}

impl Uses {
    pub fn of(body: &Body, flow: &Flow) -> Uses {
        let mut uses =
            Uses { counts: SecondaryMap::new(), as_address: SecondaryMap::new(), last_user: SecondaryMap::new() };
        uses.counts.resize(body.values.len());
        uses.as_address.resize(body.values.len());
        uses.last_user.resize(body.values.len());
        for (position, node) in flow.nodes.iter().enumerate() {
            for &user in &body[node.block].insts {
                for &arg in &body[user].args {
                    uses.counts[arg] += 1;
                    uses.last_user[arg] = user.into();
                }
                if let Some(pointer) = body[user].pointer() {
                    uses.as_address[pointer] += u32::from(flow.reaches(flow.homes[pointer] as usize, position));
                }
            }
        }
        uses
    }

    pub fn sole_user(&self, value: Value) -> Option<Value> {
        self.last_user[value].expand().filter(|_| self.counts[value] == 1)
    }

    pub fn is_only_address(&self, value: Value) -> bool {
        self.as_address[value] == self.counts[value]
    }
}
