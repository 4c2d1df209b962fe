//! Prints a random program as IR: builds SSA form, and leaves out what cannot affect a result.

use std::fmt::{self, Write};

use super::memory::{LDS_BYTES, MAX_LANES};
use super::types::spell;
use super::{Exit, Function, Operand, RandomProgram, Statement, Variable};

impl fmt::Display for RandomProgram {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        for function in &self.functions {
            if text.is_empty() || text.contains(&format!("@{}", function.name)) {
                let has_twin = text.contains(&format!("@{}.twin", function.name));
                text += &Ssa::new(function).print()?;
                if has_twin {
                    text += &Ssa::new(&twin_of(function)).print()?;
                }
            }
        }
        for (name, definition) in self.functions.iter().flat_map(|function| &function.leaves) {
            if text.contains(name) {
                text += definition;
            }
        }
        if text.contains("@lds") {
            writeln!(out, "@lds = internal addrspace(3) global [{} x i8] poison, align 16\n", LDS_BYTES * MAX_LANES)?;
        }
        out.write_str(text.trim_end())?;
        writeln!(out)
    }
}

/// A function of the same type that does less, as the other target of an indirect call.
fn twin_of(function: &Function) -> Function {
    let mut twin = function.clone();
    twin.name += ".twin";
    twin.blocks.truncate(1);
    twin.blocks[0].exit = Exit::Return;
    twin
}

/// An index into [`Ssa::nodes`].
type Node = usize;

enum Definition<'a> {
    Text(String),
    Phi(Variable, Vec<(Node, usize)>),
    Statement(&'a Statement, Vec<Node>),
    SameAs(Node),
}

struct Ssa<'a> {
    function: &'a Function,
    nodes: Vec<Definition<'a>>,
    /// For each reachable block, its nodes in order and each variable's value at its end.
    blocks: Vec<Option<(Vec<Node>, Vec<Node>)>>,
}

impl<'a> Ssa<'a> {
    fn new(function: &'a Function) -> Self {
        let mut ssa = Self { function, nodes: Vec::new(), blocks: function.blocks.iter().map(|_| None).collect() };
        let (mut order, mut predecessors) = (vec![0], vec![Vec::new(); function.blocks.len()]);
        let mut visited = 0;
        while let Some(&block) = order.get(visited) {
            for &target in function.blocks[block].exit.targets() {
                if predecessors[target].is_empty() {
                    order.push(target);
                }
                predecessors[target].push(block);
            }
            visited += 1;
        }
        for &block in &order {
            ssa.define_block(block, &predecessors[block]);
        }
        for &block in &order {
            for node in ssa.block(block).0.clone() {
                if let Definition::Phi(variable, _) = ssa.nodes[node] {
                    let incoming = predecessors[block].iter().map(|&from| (ssa.block(from).1[variable], from));
                    ssa.nodes[node] = Definition::Phi(variable, incoming.collect());
                }
            }
        }
        while ssa.remove_trivial_phis() {}
        ssa
    }

    fn block(&self, block: usize) -> &(Vec<Node>, Vec<Node>) {
        self.blocks[block].as_ref().expect("a block is defined before the blocks that only it reaches")
    }

    fn add(&mut self, definition: Definition<'a>) -> Node {
        self.nodes.push(definition);
        self.nodes.len() - 1
    }

    fn define_block(&mut self, block: usize, predecessors: &[usize]) {
        let function = self.function;
        let (first, variables) = (self.nodes.len(), 0..function.variables.len());
        let initial = |variable: Variable| match function.parameters.iter().any(|&(named, _)| named == variable) {
            true => Definition::Text(format!("%p{variable}")),
            false => Definition::Text("zeroinitializer".into()),
        };
        let mut values: Vec<Node> = match *predecessors {
            [] => variables.map(|variable| self.add(initial(variable))).collect(),
            [only] => self.block(only).1.clone(),
            _ => variables.map(|variable| self.add(Definition::Phi(variable, Vec::new()))).collect(),
        };
        for statement in &function.blocks[block].statements {
            let operands = statement.operands.iter().map(|operand| match operand {
                Operand::Variable(variable) => values[*variable],
                Operand::Constant(text) => self.add(Definition::Text(text.clone())),
            });
            let operands = operands.collect();
            let node = self.add(Definition::Statement(statement, operands));
            statement.result.into_iter().for_each(|variable| values[variable] = node);
        }
        self.blocks[block] = Some(((first..self.nodes.len()).collect(), values));
    }

    fn resolve(&self, mut node: Node) -> Node {
        while let Definition::SameAs(other) = self.nodes[node] {
            node = other;
        }
        node
    }

    fn remove_trivial_phis(&mut self) -> bool {
        let mut changed = false;
        for node in 0..self.nodes.len() {
            let Definition::Phi(_, incoming) = &self.nodes[node] else { continue };
            let mut others = incoming.iter().map(|&(value, _)| self.resolve(value)).filter(|&value| value != node);
            if let Some(first) = others.next().filter(|&first| others.all(|other| other == first)) {
                self.nodes[node] = Definition::SameAs(first);
                changed = true;
            }
        }
        changed
    }

    fn exit_operand(&self, block: usize) -> Option<Node> {
        let variable = match self.function.blocks[block].exit {
            Exit::Branch(variable, _) | Exit::Switch(variable, _) => variable,
            Exit::Return => self.function.result?,
            Exit::Jump(_) => return None,
        };
        Some(self.blocks[block].as_ref()?.1[variable])
    }

    fn live_nodes(&self) -> Vec<bool> {
        let has_effect = |node: &Node| matches!(self.nodes[*node], Definition::Statement(own, _) if own.has_effect());
        let mut pending: Vec<Node> = (0..self.nodes.len()).filter(has_effect).collect();
        pending.extend((0..self.blocks.len()).filter_map(|block| self.exit_operand(block)));
        let mut live = vec![false; self.nodes.len()];
        while let Some(node) = pending.pop().map(|node| self.resolve(node)) {
            match &self.nodes[node] {
                _ if std::mem::replace(&mut live[node], true) => {}
                Definition::Phi(_, incoming) => pending.extend(incoming.iter().map(|&(value, _)| value)),
                Definition::Statement(statement, operands) => {
                    let used = |index: &usize| statement.template.contains(&format!("${index}"));
                    pending.extend((0..operands.len()).filter(used).map(|index| operands[index]));
                }
                Definition::Text(_) | Definition::SameAs(_) => {}
            }
        }
        live
    }

    fn name(&self, node: Node) -> String {
        match &self.nodes[self.resolve(node)] {
            Definition::Text(text) => text.clone(),
            _ => format!("%v{}", self.resolve(node)),
        }
    }

    fn print(&self) -> Result<String, fmt::Error> {
        let (function, live, mut body) = (self.function, self.live_nodes(), String::new());
        for (index, (nodes, _)) in self.blocks.iter().enumerate().filter_map(|(at, block)| Some((at, block.as_ref()?)))
        {
            if index > 0 {
                writeln!(body, "b{index}:")?;
            }
            for &node in nodes.iter().filter(|&&node| live[node]) {
                self.print_node(node, &mut body)?;
            }
            self.print_exit(index, &mut body)?;
        }
        for line in function.prelude.iter().rev() {
            let name = line.split(' ').next().unwrap_or_default();
            if body.match_indices(name).any(|(at, _)| !body[at + name.len()..].starts_with('.')) {
                body.insert_str(0, &format!("  {line}\n"));
            }
        }

        let in_sgprs = if function.is_shader() { " inreg" } else { "" };
        let mut parameters = format!("ptr addrspace(1){in_sgprs} %out, ptr addrspace(1){in_sgprs} %in");
        if matches!(function.convention, "amdgpu_gs" | "amdgpu_hs") {
            // From gfx9 on, the first eight SGPRs of these stages have fixed meanings.
            parameters.insert_str(0, "<8 x i32> inreg %system, ");
        }
        for &(variable, attribute) in &function.parameters {
            let space = if attribute.is_empty() { "" } else { " " };
            write!(parameters, ", {}{space}{attribute} %p{variable}", spell(function.variables[variable]))?;
        }
        let Function { linkage, convention, name, .. } = function;
        let (result, attributes) = (self.result_type(), function.attributes.join(" "));
        Ok(format!("define {linkage} {convention} {result} @{name}({parameters}) {attributes} {{\nb0:\n{body}}}\n\n"))
    }

    fn result_type(&self) -> String {
        self.function.result.map_or("void".into(), |variable| spell(self.function.variables[variable]))
    }

    fn print_node(&self, node: Node, out: &mut String) -> fmt::Result {
        match &self.nodes[node] {
            Definition::Phi(variable, incoming) => {
                let pairs: Vec<_> =
                    incoming.iter().map(|&(value, from)| format!("[{}, %b{from}]", self.name(value))).collect();
                writeln!(out, "  %v{node} = phi {} {}", spell(self.function.variables[*variable]), pairs.join(", "))
            }
            Definition::Statement(statement, operands) => {
                let mut text =
                    statement.template.replace("$r", &format!("%v{node}")).replace("$t", &format!("%t{node}"));
                for (index, &operand) in operands.iter().enumerate().rev() {
                    text = text.replace(&format!("${index}"), &self.name(operand));
                }
                text.lines().try_for_each(|line| writeln!(out, "  {line}"))
            }
            Definition::Text(_) | Definition::SameAs(_) => Ok(()),
        }
    }

    fn print_exit(&self, block: usize, out: &mut String) -> fmt::Result {
        let operand = self.exit_operand(block).map(|node| self.name(node)).unwrap_or_default();
        match &self.function.blocks[block].exit {
            Exit::Jump(target) => writeln!(out, "  br label %b{target}"),
            Exit::Branch(_, [yes, no]) => writeln!(out, "  br i1 {operand}, label %b{yes}, label %b{no}"),
            Exit::Switch(_, targets) => {
                let cases = targets.iter().enumerate().skip(1).map(|(value, to)| format!("i32 {value}, label %b{to}"));
                writeln!(
                    out,
                    "  switch i32 {operand}, label %b{} [{}]",
                    targets[0],
                    cases.collect::<Vec<_>>().join(" ")
                )
            }
            Exit::Return => writeln!(out, "  {}", format!("ret {} {operand}", self.result_type()).trim_end()),
        }
    }
}
