name: OWL
version: "1"
