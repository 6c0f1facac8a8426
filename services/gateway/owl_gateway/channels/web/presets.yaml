# Buttons on the chat page. See docs/web-chat.md to write your own.
tired:
  question: 今天有点累，想找人说说
exam:
  question: 快考试了，静不下心
book:
  question: 推荐一本课外书吧
human:
  question: 你是真人吗？
  reply: 不是，我是 AI，回复都由模型生成，也可能说错。想找真人的话，发 /求助 就行。
