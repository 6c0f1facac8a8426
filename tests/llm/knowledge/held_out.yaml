# Model-labelled, and written after the floors and word lists were fixed. Change nothing to fit these.
- query: 大爆炸是怎么回事，有科普书推荐吗
  expect: [时间简史]
- query: 想看脑洞大的硬科幻
  expect: [三体]
- query: 有没有英国的推理小说
  expect: [福尔摩斯探案全集]
- query: 这次模考又失败了，想读点能让人坚持下去的书
  expect: [老人与海, 平凡的世界]
- query: 有没有讲一个人生了重病还好好活下去的书
  expect: [我与地坛]
- query: 不会跟人相处，推荐本书给我
  expect: [被讨厌的勇气]
- query: 喜欢背古诗的人适合看什么书
  expect: [苏东坡传]
- query: 好想出去旅游，有没有游记类的书
  expect: [撒哈拉的故事]
- query: 总在想人生的意义，有什么书可以读
  expect: [我与地坛, 苏菲的世界, 活着]
- query: 有没有反对种族歧视的名著
  expect: [杀死一只知更鸟]
- query: 推荐一本关于友谊的书
  expect: [小王子]
- query: 想看观察大自然的书
  expect: [昆虫记]
- query: 有没有讲中国古代政治的书
  expect: [万历十五年]
- query: 有没有写捕鱼的小说
  expect: [老人与海]
- query: 想提高文笔应该读哪本
  expect: [朝花夕拾, 边城]
- query: 有写兄弟俩一起打拼的小说吗
  expect: [平凡的世界]
- query: 住校特别想家，有什么书推荐
  expect: [我们仨]
- query: 想扩大知识面，有什么书值得看
  expect: [人类简史, 从一到无穷大, 时间简史]
- query: 有没有讲四维空间的书
  expect: [从一到无穷大]
- query: 想看纯纯的爱情小说
  expect: [边城]
- query: 有没有写信帮人解决烦恼的那种小说
  expect: [解忧杂货店]
- query: 想读写乡下人苦日子的书
  expect: [活着, 平凡的世界]
- query: 三毛写了什么书
  expect: [撒哈拉的故事]
- query: 万历十五年会不会很枯燥
  expect: [万历十五年]
- query: 苏菲的世界作者是谁
  expect: [苏菲的世界]
- query: 我刚看完三体
  expect: [三体]
- query: 霍金的书看得懂吗
  expect: [时间简史]
- query: 它是谁写的
  previous: 海底两万里好看吗
  expect: [海底两万里]
- query: 换一本
  previous: 推荐一本讲亲情的书
  expect: [我们仨, 我与地坛]
- query: 那数学的呢
  previous: 有没有哲学书
  expect: [从一到无穷大]
- query: 宿舍早上几点叫起床
  expect: [作息]
- query: 吹头发要去哪里
  expect: [电器]
- query: 晚上十点以后还有热水吗
  expect: [洗澡和洗衣]
- query: 空调不制冷了，多久能有人来修
  expect: [报修]
- query: 有清真的饭菜吗
  expect: [食堂]
- query: 校园卡掉了要先做什么
  expect: [校园卡]
- query: 请假条要交给谁
  expect: [请假]
- query: 手机要上交吗
  expect: [手机]
- query: 升旗的时候穿什么
  expect: [校服]
- query: 什么时间可以去拿快递
  expect: [快递]
- query: 失物招领处在哪
  expect: [失物招领]
- query: 图书可以续借吗
  expect: [图书馆]
- query: 社团什么时候招人
  expect: [社团]
- query: 心理老师哪几天在
  expect: [心理辅导室]
- query: 上体育课摔伤了怎么办
  expect: [医务室]
- query: 申请助学金别人会知道吗
  expect: [助学金]
- query: 作业不会做可以找谁问
  expect: [学科答疑]
- query: 群里几点开始禁言
  expect: [发言]
- query: 能把聊天记录截图转给别人吗
  expect: [隐私]
- query: 进群以后名字要怎么改
  expect: [群昵称]
- query: 在吗
  expect: []
- query: 下雨了，不想出门
  expect: []
- query: 今天被老师表扬了
  expect: []
- query: 我跟我爸又吵架了
  expect: []
- query: 感觉自己什么都做不好
  expect: []
- query: 你是机器人吗
  expect: []
- query: 食堂阿姨今天多给了我一个鸡腿
  expect: []
- query: 怎么才能不紧张
  expect: []
- query: 牛顿第二定律是什么
  expect: []
- query: 刚把书桌收拾干净
  expect: []
- query: 减肥应该吃什么
  expect: []
- query: 他不回我消息是什么意思
  expect: []
- query: 推荐几部动漫吧
  expect: []
- query: 有没有教织毛衣的书
  expect: []
- query: 想找本讲创业的书
  expect: []
- query: 推荐一本讲中医的书
  expect: []
- query: 《西游记》有多少回
  expect: []
- query: 学校有理发店吗
  expect: []
- query: 武汉大学去年的分数线是多少
  expect: []
- query: 综合评价招生要准备什么材料
  expect: []
