# Model-labelled. The floors and word lists were chosen on these queries, over the example shelf and school/.
- query: 有没有讲黑洞的书
  expect: [时间简史]
- query: 推荐一本科幻小说
  expect: [三体, 海底两万里]
- query: 想看关于外星人的小说
  expect: [三体]
- query: 月考考砸了，有什么书能让我振作一点
  expect: [老人与海, 平凡的世界, 苏东坡传]
- query: 有没有写母爱的书
  expect: [我与地坛, 我们仨]
- query: 想读点哲学入门的
  expect: [苏菲的世界]
- query: 我总是很在乎别人怎么看我，有书推荐吗
  expect: [被讨厌的勇气]
- query: 推荐几本烧脑的破案小说
  expect: [福尔摩斯探案全集]
- query: 有没有关于小虫子的书
  expect: [昆虫记]
- query: 想了解明代历史看什么书
  expect: [万历十五年]
- query: 有什么书能提高写作水平
  expect: [朝花夕拾]
- query: 想看谈恋爱的小说
  expect: [边城]
- query: 奶奶走了，我很想她，有适合读的书吗
  expect: [我们仨]
- query: 有没有讲大海的书
  expect: [海底两万里, 老人与海]
- query: 想看环游世界的书
  expect: [撒哈拉的故事, 海底两万里]
- query: 不知道以后该走哪条路，推荐本书吧
  expect: [解忧杂货店]
- query: 有没有让人喜欢上数学的书
  expect: [从一到无穷大]
- query: 讲人类是怎么来的书有哪些
  expect: [人类简史]
- query: 有没有讲穷人家孩子努力的小说
  expect: [平凡的世界]
- query: 想当律师，可以看什么书
  expect: [杀死一只知更鸟]
- query: 有没有名人传记
  expect: [苏东坡传]
- query: 没有朋友的时候适合看什么书
  expect: [小王子]
- query: 余华写过什么
  expect: [活着]
- query: 三体好看吗
  expect: [三体]
- query: 《边城》的结局是什么
  expect: [边城]
- query: 那这本适合高一看吗
  previous: 小王子讲了什么
  expect: [小王子]
- query: 那心理学的呢
  previous: 有没有讲历史的书
  expect: [被讨厌的勇气]
- query: 想看暖心一点的小说
  expect: [解忧杂货店, 小王子]
- query: 宿舍几点熄灯
  expect: [作息]
- query: 寝室晚上什么时候关灯
  expect: [作息]
- query: 饭卡不见了怎么办
  expect: [校园卡]
- query: 生病了想回家要怎么请假
  expect: [请假]
- query: 学校让带手机吗
  expect: [手机]
- query: 心理老师在哪里
  expect: [心理辅导室]
- query: 去做心理咨询会被爸妈知道吗
  expect: [心理辅导室]
- query: 打球崴了脚该去哪
  expect: [医务室]
- query: 家里没钱交学费怎么办
  expect: [助学金]
- query: 群里能发广告吗
  expect: [广告]
- query: 能点外卖吗
  expect: [快递]
- query: 空调坏了找谁修
  expect: [报修]
- query: 图书馆一次能借几本
  expect: [图书馆]
- query: 怎么加入社团
  expect: [社团]
- query: 宿舍能用吹风机吗
  expect: [电器]
- query: 几点有热水洗澡
  expect: [洗澡和洗衣]
- query: 怎么把朋友拉进群
  expect: [邀请新成员]
- query: 食堂几点开饭
  expect: [食堂]
- query: 食堂的饭好吃
  expect: []
- query: 今天跑步好累
  expect: []
- query: 活着好累
  expect: []
- query: 我好孤独
  expect: []
- query: 你吃饭了吗
  expect: []
- query: 你是真人吗
  expect: []
- query: 为什么要读书
  expect: []
- query: 我不想读书了
  expect: []
- query: 数学好难啊怎么办
  expect: []
- query: 宿舍的人都不理我怎么办
  expect: []
- query: 我是不是很没用
  expect: []
- query: 今天天气怎么样
  expect: []
- query: 这道物理题怎么做
  expect: []
- query: 妈妈为什么总是骂我
  expect: []
- query: 老师今天批评我了
  expect: []
- query: 我喜欢上一个同学该怎么办
  expect: []
- query: 晚上睡不着怎么办
  expect: []
- query: 你喜欢什么颜色
  expect: []
- query: 手机被我妈收了好烦
  expect: []
- query: 推荐一部电影
  expect: []
- query: 有没有教做菜的书
  expect: []
- query: 推荐一本学编程的书
  expect: []
- query: 有没有经济学入门的书
  expect: []
- query: 想看武侠小说
  expect: []
- query: 有没有讲足球的书
  expect: []
- query: 有没有学日语的书
  expect: []
- query: 《红楼梦》讲了什么
  expect: []
- query: 百年孤独好看吗
  expect: []
- query: 清华的录取分数线是多少
  expect: []
- query: 强基计划怎么报名
  expect: []
- query: 学校有游泳池吗
  expect: []
- query: 运动会什么时候开
  expect: []
