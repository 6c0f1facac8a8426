# Example queries for `owl kb eval`, model-labelled. Write your own for your own folder.
# expect: book titles, headings or file names, any one of which is right; [] when nothing should be found.
- query: 有没有讲黑洞的书
  expect: [时间简史]
- query: 推荐一本科幻小说
  expect: [三体, 海底两万里]
- query: 考砸了，有什么书能让我振作一点
  expect: [老人与海, 平凡的世界, 苏东坡传]
- query: 想读点哲学入门的
  expect: [苏菲的世界]
- query: 余华写过什么
  expect: [活着]
- query: 那这本适合高一看吗
  previous: 小王子讲了什么
  expect: [小王子]
- query: 去哪里借书
  expect: [去哪里借书]
- query: 今天跑步好累
  expect: []
- query: 有没有教做菜的书
  expect: []
- query: 清华的录取分数线是多少
  expect: []
