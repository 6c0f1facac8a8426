name: 皮皮
version: "1"
