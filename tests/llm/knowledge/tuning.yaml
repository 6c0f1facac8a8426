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
- query: 有没有那种讲宇宙起源的科普
  expect: [时间简史]
- query: 想找本侦探小说打发时间
  expect: [福尔摩斯探案全集]
- query: 比赛输了不甘心，有什么书可以看看
  expect: [老人与海, 平凡的世界, 苏东坡传]
- query: 求推荐写一家人感情的散文
  expect: [我们仨, 我与地坛]
- query: 我是讨好型人格，该看什么书
  expect: [被讨厌的勇气]
- query: 有讲苏轼的书吗
  expect: [苏东坡传]
- query: 想读一本关于残疾人的书
  expect: [我与地坛]
- query: 哪本书是写沙漠生活的
  expect: [撒哈拉的故事]
- query: 对柏拉图和苏格拉底感兴趣，有入门书吗
  expect: [苏菲的世界]
- query: 有没有写黑人受到不公平对待的小说
  expect: [杀死一只知更鸟]
- query: 给我推荐个薄一点的童话书
  expect: [小王子]
- query: 喜欢小动物，看什么书好
  expect: [昆虫记]
- query: 有没有讲古代皇帝的书
  expect: [万历十五年]
- query: 想看潜艇探险的故事
  expect: [海底两万里]
- query: 语文老师让积累素材，有啥书推荐
  expect: [朝花夕拾]
- query: 有没有写农民一辈子的小说
  expect: [活着, 平凡的世界]
- query: 想看让人心里暖暖的书
  expect: [解忧杂货店, 小王子]
- query: 有关于原始人和进化的书吗
  expect: [人类简史]
- query: 学物理的话有什么课外书
  expect: [时间简史, 三体, 从一到无穷大]
- query: 选文还是选理好纠结，有没有书能帮我想想
  expect: [解忧杂货店]
- query: 刘慈欣有什么书
  expect: [三体]
- query: 老人与海是谁写的
  expect: [老人与海]
- query: 平凡的世界太长了，值得看吗
  expect: [平凡的世界]
- query: 活着这本书会不会很压抑
  expect: [活着]
- query: 东野圭吾的书你有推荐的吗
  expect: [解忧杂货店]
- query: 它难不难懂
  previous: 给我讲讲《时间简史》
  expect: [时间简史]
- query: 还有别的吗
  previous: 想看科幻小说
  expect: [三体, 海底两万里]
- query: 那推理的呢
  previous: 推荐本散文
  expect: [福尔摩斯探案全集]
- query: 早上几点要起床
  expect: [作息]
- query: 寝室里可以煮火锅吗
  expect: [电器]
- query: 洗衣服要花钱吗
  expect: [洗澡和洗衣]
- query: 水龙头漏水了跟谁说
  expect: [报修]
- query: 食堂有没有不放肉的菜
  expect: [食堂]
- query: 校园卡在哪充钱
  expect: [校园卡]
- query: 请假超过三天要谁批
  expect: [请假]
- query: 手机什么时候能拿回来
  expect: [手机]
- query: 校服太小了能换吗
  expect: [校服]
- query: 网上买的东西到哪里取
  expect: [快递]
- query: 我捡到一个钱包，交到哪里
  expect: [失物招领]
- query: 借的书多久要还
  expect: [图书馆]
- query: 想自己办一个动漫社要什么条件
  expect: [社团]
- query: 最近压力好大，怎么预约心理老师
  expect: [心理辅导室]
- query: 半夜发烧了有医生吗
  expect: [医务室]
- query: 贫困补助怎么申请
  expect: [助学金]
- query: 有不会的题什么时候能问老师
  expect: [学科答疑]
- query: 群里晚上为什么发不了消息
  expect: [发言]
- query: 可以把同学的照片发群里吗
  expect: [隐私]
- query: 群名片要改成什么
  expect: [群昵称]
- query: 早上好呀
  expect: []
- query: 今天作业写到十二点
  expect: []
- query: 刚看完一场球赛太爽了
  expect: []
- query: 和最好的朋友闹掰了
  expect: []
- query: 我觉得活着没什么意思
  expect: []
- query: 你平时都干些什么
  expect: []
- query: 室友打呼噜好吵
  expect: []
- query: 爸妈老拿我和别人比怎么办
  expect: []
- query: 英语单词怎么背得快
  expect: []
- query: 书包好重啊
  expect: []
- query: 周末去哪玩比较好
  expect: []
- query: 你觉得我该不该表白
  expect: []
- query: 有什么好听的歌推荐吗
  expect: []
- query: 有没有教画画的书
  expect: []
- query: 想找本讲炒股的书
  expect: []
- query: 推荐一本健身方面的书
  expect: []
- query: 《哈利·波特》好看吗
  expect: []
- query: 学校附近有地铁站吗
  expect: []
- query: 考多少分能上浙大
  expect: []
- query: 今年高考加分政策变了吗
  expect: []
- query: 有没有教下围棋的书
  expect: []
- query: 推荐一本讲汽车的书
  expect: []
- query: 有没有学吉他的书
  expect: []
- query: 想看恐怖小说
  expect: []
- query: 有讲化妆的书吗
  expect: []
- query: 有没有讲篮球技巧的书
  expect: []
- query: 想找一本讲理财的书
  expect: []
- query: 有没有关于建筑的书
  expect: []
- query: 推荐本讲人工智能的书
  expect: []
- query: 有没有讲二战的书
  expect: []
- query: 想看修仙小说
  expect: []
- query: 有没有讲摄影的书
  expect: []
- query: 学校有停车场吗
  expect: []
- query: 期中考试是哪天
  expect: []
- query: 学校有多少年历史了
  expect: []
- query: 教室里有饮水机吗
  expect: []
- query: 学校的wifi密码是多少
  expect: []
- query: 校车几点发车
  expect: []
- query: 明天要上体育课吗
  expect: []
- query: 怎么才能长高
  expect: []
- query: 班主任是不是不喜欢我
  expect: []
- query: 怎么跟同桌道歉
  expect: []
- query: 你多大了
  expect: []
- query: 你会唱歌吗
  expect: []
- query: 化学方程式怎么配平
  expect: []
- query: 周末作业多不多
  expect: []
- query: 哪款手机拍照好
  expect: []
- query: 怎么提高做题速度
  expect: []
- query: 想弄懂相对论，有什么书推荐
  expect: [时间简史]
- query: 有没有地球被外星文明入侵的小说
  expect: [三体]
- query: 想看抓凶手的那种小说
  expect: [福尔摩斯探案全集]
- query: 推荐一本讲永不放弃的书
  expect: [老人与海, 平凡的世界]
- query: 有没有写儿子怀念妈妈的散文
  expect: [我与地坛]
- query: 老是跟别人比，心好累，有什么书适合我
  expect: [被讨厌的勇气]
- query: 想了解宋代的文人，读什么好
  expect: [苏东坡传]
- query: 有写异国生活的书吗
  expect: [撒哈拉的故事]
- query: 有没有通俗一点的西方哲学书推荐
  expect: [苏菲的世界]
- query: 想看跟法庭辩护有关的小说
  expect: [杀死一只知更鸟]
- query: 好朋友要转学了，有没有讲告别的书
  expect: [小王子, 我们仨]
- query: 生物课外读物有哪些
  expect: [昆虫记, 从一到无穷大, 海底两万里]
- query: 明朝为什么会衰落，有书讲这个吗
  expect: [万历十五年]
- query: 想看在海上冒险的小说
  expect: [海底两万里, 老人与海]
- query: 有没有回忆小时候的散文
  expect: [朝花夕拾]
- query: 想读一本特别催泪、讲命运的小说
  expect: [活着]
- query: 睡前想看点治愈系的书
  expect: [解忧杂货店, 小王子]
- query: 有没有讲文明是怎么发展起来的书
  expect: [人类简史]
- query: 数学有什么好玩的科普
  expect: [从一到无穷大]
- query: 想看写少女心事的小说
  expect: [边城]
- query: 家里条件不好有点自卑，有什么书能给我力量
  expect: [平凡的世界]
- query: 对未来很迷茫的时候读什么书
  expect: [解忧杂货店]
- query: 海明威写过哪些书
  expect: [老人与海]
- query: 我们仨是讲什么的
  expect: [我们仨]
- query: 人类简史难不难
  expect: [人类简史]
- query: 边城适合高中生读吗
  expect: [边城]
- query: 鲁迅有哪本书比较好读
  expect: [朝花夕拾]
- query: 这本有多厚
  previous: 昆虫记怎么样
  expect: [昆虫记]
- query: 还有类似的吗
  previous: 有没有讲天文的书
  expect: [时间简史, 三体]
- query: 那历史的呢
  previous: 想看侦探小说
  expect: [万历十五年, 人类简史]
- query: 周六宿舍也是十点半关灯吗
  expect: [作息]
- query: 冬天能在宿舍用电热毯吗
  expect: [电器]
- query: 洗衣机在几楼
  expect: [洗澡和洗衣]
- query: 寝室的灯不亮了怎么办
  expect: [报修]
- query: 我花生过敏，在食堂吃饭要注意什么
  expect: [食堂]
- query: 补一张饭卡多少钱
  expect: [校园卡]
- query: 家里有事想请两天假，找谁
  expect: [请假]
- query: 没手机怎么给家里打电话
  expect: [手机]
- query: 哪天必须穿校服
  expect: [校服]
- query: 包裹送到学校哪个门
  expect: [快递]
- query: 我的水杯丢了，去哪里找
  expect: [失物招领]
- query: 图书馆周末开门吗
  expect: [图书馆]
- query: 一个人可以报几个社团
  expect: [社团]
- query: 找心理老师聊天要收费吗
  expect: [心理辅导室]
- query: 肚子疼去哪看
  expect: [医务室]
- query: 住宿费能减免吗
  expect: [助学金]
- query: 晚自习能去办公室问题目吗
  expect: [学科答疑]
- query: 在群里骂人会怎么样
  expect: [发言]
- query: 在群里发兼职会被踢吗
  expect: [广告]
- query: 外校的朋友能加这个群吗
  expect: [邀请新成员]
- query: 晚安啦
  expect: []
- query: 今天的晚霞好漂亮
  expect: []
- query: 终于考完了哈哈哈
  expect: []
- query: 我好像被全班孤立了
  expect: []
- query: 有时候真不想活着
  expect: []
- query: 你有没有喜欢的人
  expect: []
- query: 宿舍里好热
  expect: []
- query: 我妈偷看我日记，我该生气吗
  expect: []
- query: 三角函数怎么学
  expect: []
- query: 这本练习册也太难了
  expect: []
- query: 生日送同学什么礼物好
  expect: []
- query: 为什么我总是很困
  expect: []
- query: 最近有什么好玩的游戏
  expect: []
- query: 有没有教养花的书
  expect: []
- query: 想找本学开车的书
  expect: []
- query: 推荐一本讲电影拍摄的书
  expect: []
- query: 《围城》值得读吗
  expect: []
- query: 学校里有打印店吗
  expect: []
- query: 复旦在我们省的录取位次是多少
  expect: []
- query: 平行志愿怎么填才不会滑档
  expect: []
