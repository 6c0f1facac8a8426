# What the offline model says in a turn that has no `careless` reply of its own.
unscripted: 嗯，我在听。
