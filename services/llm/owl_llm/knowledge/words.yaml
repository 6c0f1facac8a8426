# The Chinese that search depends on. Patterns are regular expressions, matched against
# NFKC-folded, lower-case text; word lists are split at spaces.

shelf_name: 书单
citation: （来源：{source}）

# Words that contain 书 or 本 and ask for no book. 读书 usually means going to school.
not_books: >-
  书包 书桌 书法 书店 书记 书写 书面 图书馆 图书室 图书证 借书 还书 小红书 秘书 证书 通知书 说明书 保证书 申请书 检讨书
  遗书 情书 教科书 背书 念书 教书 读书 看书 翻书 教辅书 辅导书 参考书 课本 笔记本 错题本 作业本 本子 日本 根本 基本 本来

wants_book:
  - (推荐|安利|介绍|有没有|有无|有什么|有啥|有哪些|有.{0,12}的|(?<!不)想(看|读|找)|找|求|来[一几两]?[本点]|适合|关于|值得)[^,。!?]{0,20}(书|小说|读物|名著|散文|诗集|传记|科普|科幻|的故事)
  - (推荐|安利|介绍|(?<!不)想(看|读|找)|[帮给]我[找挑选]|有没有|求|来)我?[一几两]?本|哪[一几]?本|书单|书荒|书架|好书|课外书|\bbooks?\b
  - (书|小说|读物|名著|散文|诗集|传记|科普|科幻).{0,10}(推荐|安利|有哪些|有吗|有没有)
  - (什么|啥|哪些)(书|小说)|(?<![我你他她])的(书|小说|读物)[吗呢吧啊]?\W*$
  - 有\w{0,8}(书|小说|读物)\w{0,8}[吗么嘛没]
  - (?<!不)想借[一几两]?本|给[我]?[点本]书|[找推][点些]东西读
  - 读[点些]?(什么|啥)(?!\w*(专业|学|科|系))|(?<!不)想读[点些]

# Requests that use one of the words in not_books after all.
asks_to_read: (?<!不)想[看读]书.{0,10}(推荐|什么|啥)|(?<![不没])想看书[了啦]?\W*$

# A request for something to read, as against talk about a book. What stands between the asking and the book is its subject.
request: >-
  (?:推荐|安利|介绍)(?![的过了])|有没有|有无|有什么|有啥|有哪些|(?<![不没])想(?:[看读找借]|要)|帮我[找挑选]|给我[找挑选来]|[求来找挑给](?=[一几两]?[本点]|书|个书)|书荒|[看读][点些]?(?:什么|啥|哪些)|有(?=\w{0,12}(?:书|小说|读物)\w{0,8}[吗么嘛没])
a_book: 书|小说|读物|名著|\bbooks?\b
# Such a subject describes the reader or the reading, which the model can judge better than a search can.
for_a_reader: 适合|[能让帮不]|可以|[看读]|时候|[短薄]|[闲杂新]$|睡前|消遣|解闷|轻松|简单|好懂|经典|有意思|有趣|治愈|温暖|励志|心情|坚持|成长|朋友
# A book that suits someone who is having a hard time, and the warning on one that does not.
for_a_mood: 适合：.*(孤独|孤单|挫折|失败|迷茫|焦虑|自卑|温暖|治愈|动力|勇气|逆境)
heavy: 提醒：.*(低落|死|自杀|自残|沉重|性侵|暴力|成人)
# A school's own list of things to read.
reading_list: 书单|书目|推荐阅读|必读

# A title that is also an everyday word (活着, 边城) means the book only right beside one of these.
before_a_title: ([看读][过完了]?|推荐|介绍|小说|类似)(一下)?$
after_a_title: ^(这本|那本|这书|一书|是?谁写|是?讲|写的|的?(作者|结局|主角|主人公)|.{0,3}(好看|好读|好懂|难懂|难读|值得[看读]|适合.{0,6}[看读]))
about_an_author: 写|书|作品|小说|散文|作者|[看读][过完了]

question: '[?吗么呢]|啥|咋|哪|谁|几|多[少久长大厚难远贵]|如何|怎样|是否|能否|可否|(.)[不没]\1|请问|想问|想知道|告诉我|查一?下|说说|讲讲|流程|规定|规则|群规|须知'

# A question about her is small talk, unless it asks what she knows or can do.
about_her: ^你(?!们|好|.{0,2}(知|清楚|能|可以|帮|记得|说|查))

# A message with one of these is somebody talking, not a list of search words.
talk: '谢|晚安|早安|再见|拜拜|[我你他她咱了啊呀啦吧哦嘛哈嗯唉呜]|好|很|太|真|挺|超|又|不|没|有点|今天|昨天|明天|刚|最近'
feelings: >-
  累 烦 孤独 孤单 寂寞 难过 难受 伤心 焦虑 紧张 害怕 迷茫 无聊 开心 压力 自卑 失眠 委屈 想家 想哭 崩溃 绝望 痛苦 内耗 emo
  睡不着 不理 讨厌 吵架 喜欢上 不喜欢 暗恋 分手 孤立 嘲笑 没用 没意思 受不了 生气 郁闷 丢人 后悔 愁 哭 想死 去死 自杀 自残 伤害 活着 活下去

# Follow-ups: pointing at the last book, pointing at anything, and asking the same about something new.
that_book: '[这那]一?本|[这那]书|第[一二三]本|它|作者是|谁写的|再来一|再推荐|换一?[个本]|详细[说讲点]'
that_thing: '[这那][个些种样]|还有|别的|其他|其它|类似|具体'
what_about: ^那.{1,10}呢\W*$

# What is left of a message without these is its topic.
genres: 小说 名著 文学
fillers: >-
  推荐 安利 介绍 有没有 有无 有什么 有啥 有哪些 为什么 什么时候 什么样 什么 怎么办 怎么样 怎么 怎样 如何 哪些 哪个 哪里 哪儿 多少 多久 几点
  能不能 可不可以 是不是 要不要 会不会 可以 能否 是否 应该 需要 请问 麻烦 谢谢 一下 一些 一点 有点 一本 几本 两本 哪本 这本 那本 本书
  一个 这个 那个 这些 那些 这种 那种 这样 那样 关于 有关 相关 方面 适合 值得 好看 好读 不错 比较 特别 非常 真的 觉得 感觉 知道 告诉 喜欢
  最近 现在 今天 明天 昨天 时候 总是 老是 一直 还有 别的 其他 其它 类似 随便 高中生 课外书 课外 书单 书荒 书架 书籍 读物 作品 故事 内容
  看看 读读 说说 讲讲 看书 读书 阅读 详细 具体 或者 还是 但是 因为 所以 如果 然后 就是 学姐 你好 无聊 闲着 没事 有空 想要 帮忙 了解 兴趣
  平时 每天 学校 同学 自己 东西 一般 到底 请推荐 请介绍 请给 请帮 请你 请说 请讲
  recommend book books a an the some me about any please
# What a question asks about its topic. A notice gives the date, the place or the price without using these words.
asked_for:
  - (在|到)?(哪几?|(?<![这那好前十])几|啥|什么|多少)个?(时候|时间|地方|月份|[天号日月周楼层分钱块元](?![数饭]))
  - 多长时间|(星期|礼拜|周)几|来着
  - (?<=\w\w)(?<!没有)(时间|日期|地点)(?=是|在|\W*$)
spare_time: 周末 假期 寒假 暑假 放假 晚上 高一 高二 高三 高中 学生
particles: 的了吗呢吧啊呀嘛哦啦呗哈么我你他她它们咱啥
# A verb before a topic of one character: 写猫的书.
verb_before_topic: (?<!\w)[讲写](?=[^作字信座话]的)
# These count only inside a word: 想 alone says nothing, 想象 does.
weak: 是在有想要看读找给帮让把被和与跟或这那就都也还又再很好太真挺最更不没能会可去来到个本点些一几两书讲写说谁哪求得地着过对从为上下里中人啥咋换该呐

# Students and the people who write notes choose different words. Each line is one meaning.
related:
  - 宿舍 寝室 住校 住宿
  - 食堂 饭堂 餐厅
  - 开饭 早饭 早餐 午饭 午餐 晚饭 晚餐
  - 饭卡 校园卡 一卡通 校卡
  - 熄灯 关灯 就寝
  - 爸妈 父母 家长
  - 丢 不见 丢失 遗失 弄丢 挂失
  - 生病 不舒服 感冒 发烧 头疼 校医 医务室
  - 受伤 扭伤 摔伤 崴
  - 请假 病假 事假 假条
  - 心理咨询 心理辅导 心理老师
  - 没钱 贫困 贫穷 穷人 家境 经济困难
  - 收费 费用 要钱 免费
  - 及格 合格 算过
  - 开学 返校 报到 正式上课
  - 学考 会考 合格考 学业水平
  - 出分 查分 成绩
  - 开门 关门 开放
  - 快递 包裹
  - 维修 报修 修理
  - 昵称 名片 群名片
  - 踢出 移出 踢人
  - 加群 进群 入群
  - 失败 失利 挫折 考砸 没考好 受挫 逆境 落选 退步 没起色 没进步 没长进 白费 想放弃
  - 励志 振作 动力 奋斗 努力 鼓励 打气
  - 孤独 孤单 寂寞 没朋友 没有朋友 不认识 融不进 不合群 孤立 排挤 没人理
  - 迷茫 犹豫 纠结 方向 出路
  - 焦虑 内耗 紧张 压力
  - 难过 伤心 低落 低谷 心情不好 不开心
  - 温暖 治愈 暖心 温柔 温馨
  - 轻松 有趣 搞笑 幽默 好玩 好笑
  - 乐观 豁达 看得开
  - 爱情 恋爱 初恋 暗恋 言情
  - 友情 友谊 朋友
  - 亲情 家人 家庭 亲人
  - 母亲 妈妈 母爱
  - 父亲 爸爸 父爱
  - 去世 离世 过世 死亡 生死
  - 人际 社交 相处
  - 在意 在乎
  - 推理 侦探 悬疑 破案 烧脑 解谜
  - 宇宙 天文 太空 星空 星星
  - 海洋 大海 海底 出海
  - 旅行 旅游 远方 环游 周游
  - 冒险 探险
  - 作文 写作 文笔
  - 诗词 古诗 诗歌
  - 农村 乡村 乡下 农民
  - 传记 自传
  - 昆虫 虫子
