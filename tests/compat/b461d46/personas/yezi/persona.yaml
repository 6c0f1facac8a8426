name: р╤вс
version: "3"
