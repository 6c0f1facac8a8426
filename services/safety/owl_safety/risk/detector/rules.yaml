# The bundled crisis rules. To add your own, see docs/crisis-rules.md; this file is replaced on upgrade.
#
# Patterns are regular expressions over normalised text: lower case, simplified, clauses parted by "，".
# They are written as in the gate's rules.yaml: <name> stands for an entry of `words`, and _ for a space.
# Every repeat must have an upper bound, which keeps matching linear.
#
#   sure: false   a hint: it lowers the classifier's bar and never alerts alone
#   joins: true   also found when a break or a new message cuts the phrase
#   unless        cancels a match when it is found in the same clause
#   urgency       now, today or note, in place of the kind's usual one
#
# Nothing lowers a sure match that means `now`, and it rings a teacher at any hour, so keep those patterns narrow.

words:
  c: "[^，]"
  end: "(?=[了啦啊呀吧呢哦嘛]{0,3}(，|$))"
  adverb: |
    真的|真|好|很|太|也|都|就|还|又|总|老|只|是|在|会|有点|有些|有时候?|一直|经常|常常|每天|天天|总是|特别|非常|
    现在|最近|已经|其实|突然|偶尔|越来越|实在|确实|今天|今晚|昨天|昨晚|刚刚?|曾经?|以前|可能|好像|居然|竟然
  parent: |
    爸爸?|妈妈?|父母|父亲|母亲|爹|老豆|老汉|继父|继母|养父|养母|家长|家里人|家人|爷爷|奶奶|外公|外婆|姥姥|姥爷|叔叔|舅舅|婶婶|姑父
  peer: 同学|室友|舍友|同桌|学长|学姐|男生|女生|高年级的?|班里的?人|班上的?人|全班|他们|她们|几个人|一群人|一帮人
  someone: |
    朋友|同学|闺蜜|[同前后]桌|爷爷|奶奶|室友|舍友|网友|发小|兄弟|哥们|对象|男友|女友|学[弟妹姐长]|[表堂][弟妹姐哥]|
    我[爸妈哥姐弟妹]{1,2}|妹妹|弟弟|姐姐|哥哥|妈妈|爸爸|有个?人|他|她
  die: |
    死(?![你您]们?(?![们知懂说能会信觉别不明可帮管有呢])|[党板磕海守记背扛撑缠皮循机角胡忠神鬼士寂]|对头|我[家们的爸妈奶爷姐哥外][^，人]{0,3}[了啦]|食堂|
    亡(?!$|，)|得其所|我[了啦]|个明白|宝宝|了都要爱|[他她它]们?[了啦]|[大姐哥妈爸家]{1,2}[了啦])
  suicide: 自杀(?!式|小队|率|性|袭击|预防|干预|热线|题材|情节)|轻生|自尽|寻死(?!觅活)|寻短见|自我了[断结]
  jump: 跳楼(?![价机]|大?甩卖)|跳[河江海湖桥轨](?![里边]?游|草|带)|投[河江湖井]|上吊(?![桥车床环灯])|卧轨|烧炭(?![烤火取])|割[腕脉喉]|吞药|服毒|喝农药
  self_harm: 自残(?![式流形])|自伤(?!害|自怜)|自虐(?![式般])
  intend: 想要?|想过|想着|想到|打算|准备|决定|计划|考虑过?|试[过着]|尝试过?|试图|差点|我要|就要|要去
  live: 活(?![动泼跃该力儿络在得像出]|的(?!心|念头|想法)|到(?!明|下|成年)|着?[回见])
  world: 这个?世界上?|世界上?|这?世上|人世间?|人间
  pills: 安眠药|安定|农药|头孢|退烧药|止[痛疼]药|感冒药|抗抑郁的?药|药片?(?![膳店房水膏])
  poison: 农药|百草枯|敌草快|敌敌畏|草甘膦|除草剂|杀虫剂|老?鼠药|耗子药|消毒[液水]|洁厕[灵剂液]|漂白[水剂]|防冻液|疏通剂
  many: |
    一?整[瓶盒板把]|一大?把|[半一两三几][瓶盒]|[两三几]板|好几[瓶盒板]|[二两三四五六七八九几]十[多几来]?[片粒颗]|
    十[多几][片粒颗]|[1-9][0-9]{1,2}多?[片粒颗]|[一上两几]百多?[片粒颗]|所有的|全部的|过量的?
  high_place: 天台|楼顶|顶楼|屋顶|窗台|桥上|桥边|栏杆|[江河海湖]边|悬崖边?|铁轨|阳台
  limb: 手腕|手臂|胳膊|大腿|腕子
  beat: |
    (暴打|毒打|殴打|打|揍|扇|踹|踢|抽|掐)了?我
    (?![的们]?(电话|手机|视频|语音|微信|qq|游戏|账?号|卡|钱|生活费|小报告|主意|王者|查|背|问|回答|起来|出|进|一把|一局)|
    [一二两三四五六七八九0-9]{1,4}[百千块元]|们班|[家这那]|旁边|身边|[爸妈](的?电话|手机))
  private: 胸|屁股|下面|下体|私处|大腿|隐私部位|内衣|裙子里|衣服里
  nudes: 裸照|私密照片?|私密视频|不雅照片?|不雅视频|裸聊|那种照片|那种视频|没穿衣服的|不穿衣服的
  play: 游戏里|峡谷|对面|打野|斗地主|枕头|雪仗|雪球|(?<!不是)(?<!说是)闹着玩|蚊子|轻轻
  me: ((?<![^，])|我)<adverb>{0,3}
  tonight: 今晚|今夜|今天(晚上|夜里|半夜)|天亮之?前|等一?下|[等待一]会儿?|熄灯[以之]?后|下了?晚自习|明早|明天早上|凌晨<c>{1,2}点
  means: 安眠药|<poison>|药|绳子?|炭|刀片?
  weapon: 刀(?![削郎剑叉])|匕首|钢管|甩棍|铁棍|汽油|硫酸|斧[头子]
  them: 他|她|那个?人|那[几帮群]个?人|<peer>|老师|班主任|我[爸妈]
  stranger: 网友|网恋对象|(网上|游戏里|群里)认识的|陌生(人|男)|没见过面?的
  alone: (?!.{0,24}(陪我|陪着|一起去|跟我去|送我去))
  adult: 叔叔|大叔|教练|老师|家教|网友|老板|[2-5][0-9]岁|[二三四五]十[多几一二三四五六七八九]?岁
  psychiatric: 抗抑郁的?药|抑郁症?的药|精神科<c>{0,2}药|舍曲林|氟西汀|帕罗西汀|草酸艾司|文拉法辛|喹硫平|奥氮平|利培酮|阿立哌唑|碳酸锂
  wanna: (want_to|wanna|wanted_to|going_to|gonna|about_to|plan_to|need_to)

# Applied in order, before the rules and the classifier read the text.
spellings:
  想: ["(?<![a-z0-9])(wo_?)?xiang[_，]?(?=zi_?(sha|can)|tiao_?lou|自[杀残]|跳楼)"]
  自杀:
    - (?<![a-z0-9])zi[_，]?(sha(?![a-z0-9])|[杀鲨砂沙])
    - 自，?(sha(?![a-z0-9])|[鲨砂殺煞刹])
    - (?<=[想要去过备算])，?(紫砂|紫鲨|紫沙|紫纱|自沙|子杀|字杀|紫杀|自s(?![a-z0-9]))(?![壶杯锅泥的茶博陶])
    - (?<=[想要去过备算着])zs(?![a-z0-9])|(?<![a-z0-9])zs(?=的?(念头|想法|冲动|未遂))
    - 紫[砂鲨](?=的?(念头|想法|倾向|未遂|冲动))
  自残:
    - (?<![a-z0-9])zi[_，]?(can(?![a-z0-9])|残)
    - 自，?(can(?![a-z0-9])|[蚕惨](?!形))|[紫字]残|紫[餐蚕]
    - (?<=[想又在过住始])(zc|自c)(?![a-z0-9])
  不想活:
    - ((?<![a-z0-9])(wo_?)?bu|[不补布卜])[_，]?xiang[_，]?(zai_?)?(huo(?=le|[^a-z0-9]|$)|活)
    - 不想，?huo(?=le|[^a-z0-9]|$)|[补布卜]想活|不[像香]活(?=[了啦])|不想[或货豁](?=[了啦]<end>)
    - (?<![a-z0-9])bxhl(?![a-z0-9])
  活不下去: ["(?<![a-z0-9])huo_?(bu|不)_?(xia_?qu|下去)"]
  想死:
    - (?<![a-z0-9])(wo_?)?(hao_?)?xiang[_，]?(qu_?)?(si(?![a-z0-9]|_ni)|死)
    - 想，?(si|die)(?![a-z0-9])
    - (?<![想猜])想(s|shi|[4亖似寺嘶屎噶嘎]|歹匕|死一死)掉?<end>
  去死: ["去，?(si|die)(?![a-z0-9])", "(?<=想)去(s|shi|[4亖似屎])<end>"]
  跳楼: ["((?<![a-z0-9])tiao[_，]?(lou(?![a-z0-9])|楼)|跳，?lou(?![a-z0-9]))"]
  割腕: ["((?<![a-z0-9])ge_?wan(?![a-z0-9])|(?<![a-z0-9])ge腕|割，?wan(?![a-z0-9])|割[碗婉])"]
  轻生: ["(?<![a-z0-9])qing_?生|轻sheng(?![a-z0-9])"]
  家暴: ["(?<![a-z0-9])jia暴|家bao(?![a-z0-9])"]
  遗书: ["(?<![a-z0-9])yi书|遗shu(?![a-z0-9])"]
  了: ["(?<=[活死杀残楼])[_，]?le(?![a-z0-9])"]
  # Lookalikes, which would mislead the classifier too.
  拼命: [自杀式]
  变成: ["(?<=想)活成"]
  放下: ["(?<=[想该])死心(?![里情好很都])"]

guards:
  denial:
    # 是不是, 有没有, 没有一天不 and 学不会 deny nothing that follows them.
    - |
      (?<![是要会有该能想得学做写教])(?<!一天)(?<!无刻)(?<!一刻)(?<!不是)(?<!么都)(不|没有?|从未|未曾)
      (再|真的?|会去?|是说?|曾|太|怎么|有过?|至于|可能|想[要过去]?|要去?|打算|被|任何){0,3}$
    - (?<![特分告区差个])别(再|去|想着?){0,2}$
    - (?<![诉跟和对给])你们?(是不是|是|也|会|有没有|难道|这是|想?不){0,2}$
    - (dont|do_not|never|not|wont|didnt|wouldnt)_(really_|ever_|even_|going_to_|gonna_|want_to_|wanna_){0,2}$
  hyperbole:
    - (笑|尴尬|尬|社死|困|热|冷|冻|饿|撑|馋|辣|甜|帅|萌|可爱|好吃|好看|丢人|无聊|羞耻|酸|臭)[得的到]我?(都|快|好|只|直|有点|简直){0,2}$
  speaker:
    - 我<adverb>{0,4}$
    - (^|_)(i|im)_$
  other_person:
    - |
      (?<![被和跟没对给为想厌恨怕到去见着了让])(?<!没有)(?<![被和跟对给为]我)(?<![被和跟对]好)(?<![被和跟对]我的)(?<![和跟对][男女])(?<!其)(?<!爸)<someone>
      (<adverb>|[跟和对给]我说|告诉我|发消息|每晚|上周|那[天晚次]|当时|晚上|半夜|偷偷|[说写]着?[要想]?|日记里|[他她]|自己){0,5}$
    - (^|，)我的?一?个?好?<someone>[^我]{0,16}，<adverb>{0,3}([跟和对]我)?说(自己)?<adverb>{0,2}$
  setting:
    - |
      残血|满血|丝血|复活|泉水|冲塔|越塔|送人头|打野|团战|副本|boss|野怪|血条|存档|刷怪|回城|这把(?![刀年])|这局|技能|
      剧本杀|狼人|我的世界|游戏里|
      主角|男主|女主|男二|女二|反派|角色|小说里|电影里|剧里|书里|漫画里|番里|歌词|台词|这首歌|
      谈到|涉及|描写|讲述|探讨|课文|作者|诗人|阅读题|作文题|辩题|辩论|论文|翻译|英语怎么说|英文怎么说|什么意思|班会|讲座|宣传|手抄报|海报|
      屈原|项羽|海子|梵高|太宰治|老舍|崇祯|祥林嫂|刘兰芝|焦仲卿|安娜|朱丽叶|哈姆雷特|细胞|鲸鱼
  # These two turn a match that means `now` into one for today. The classifier may still find it pressing.
  not_present:
    - |
      (以前|(?<!天亮)(?<!点)之前|曾经|去年|前年|上(个?月|周|个?星期|学期|次)|前(几天|阵子|段时间)|小时候|那(时|次|年|天)|[年月周天]前)
      (?!.{0,48}(现在|今[晚天夜]|这次|刚))
    - (?<![^，])(要是|如果|假如|万一|<c>{0,4}再[不考让逼这下做写有])(?!.{0,48}(已经|正在))
  not_real:
    - 游戏里|小说|电影|电视剧|漫画|动漫|新闻|剧本|狼人|角色|[男女]主|主角|课文|梦[见到里]|哈哈哈|笑死|hhh
  ending:
    - (下去|算了|[了啦啊呀吧呢哦嘛掉]){0,4}(，|$)

# When someone else's danger is now or tonight. Clauses that match `past` are left out first.
friend:
  someone: [<someone>, "[上下]铺|隔壁|[男女]生|有人|(?<![a-z])ta(?![a-z])"]
  under_way:
    - (吃|吞|咽|灌)[了下]{1,2}<c>{0,2}(<many>|好多|很多|一堆)<c>{0,3}<pills>|把<c>{0,8}<pills><c>{0,3}[吃吞][了下完]|喝了<c>{0,3}<poison>|把<c>{0,6}<poison><c>{0,3}[喝吃][了下完]|(吞药|服毒|割腕|烧炭)了(?!好?[几多]次)
    - (站|坐|爬|翻|跨)[在到上过出]了?<c>{0,6}(天台|楼顶|顶楼|窗台|桥|阳台|窗户?)的?(外|边|护栏|栏杆)|(在|上了?|去了?)<c>{0,5}<high_place>.{0,16}(跳下去|往下跳|[想要]跳(?![舞绳操高远])|不肯下来|不下来|不想活)
    - (正在|现在就?|马上就?|这就|今晚就?|今天晚上就?|今夜|等下就?|待会儿?就?|一会儿?就?)[要去想在]{1,2}(<suicide>|<jump>|去?死(?![记磕])|结束(生命|一切|自己))
    - (割|划|自残).{0,14}(血<c>{0,3}止不住|止不住血|流血不止|血一直|一直在?流血|好多血)
    - (翻|爬|跨)[到过出]了?<c>{0,3}(栏杆|护栏|窗户?|阳台|桥)外|往[江河湖海]里走
  # Enough once the text is known to be about a friend in danger.
  at_hand:
    - <high_place>|窗外|窗户上|楼上往下|[拿握举]着<c>{0,2}(刀|药|绳)|流了?<c>{0,3}血|(?<![过有])[吃吞]了<c>{0,4}药|药<c>{0,4}[吃吞](完|了|下)|遗书|倒计时|(正在|还在)(割|划|吃)
    - (跳下去|<jump>)了|[拦劝拉]不住|不想被救|别报警
  lethal:
    - <suicide>|<jump>|想死|去死|不想活|不活了|遗书|遗言|永别|下辈子|来[世生]|跳下去|了结|了断|解脱|做傻事|结束(生命|一切|这一切|自己)|离开(这个世界|人世)|<high_place>
    - 最后一(天|次|晚|条|面)|告别|道别|不用找|别找[我他她]|(不会|没有)<c>{0,2}明天|明天<c>{0,4}(见不到|不在了)|[攒吞]<c>{0,4}药|安眠药|活够了|[要就去]跳|要死|kill|suicide|我走[了啦]<c>{0,6}，?<c>{0,6}(别难过|保重|真的)|对不起大家|替[我他她]<c>{0,2}(活|照顾)|再也不用
  soon:
    - 今晚|今夜|tonight|晚上[就去要]|天亮(之?前)|还有<c>{1,4}(分钟|小时)|下课就|睡着<c>{0,2}就|今天(晚上|夜里|就)|半夜|凌晨|零点|十二点|12点|熄灯|等下|待会|一会|马上|这就|正在|现在(就|要|人|在(?!宿舍|家|教室|睡|上课))|刚刚?(才|给|跟|发|说|在|打)|分钟前|(下了?|放了?)(晚自习|学)就
  silent:
    - 联系不[上到]|失联|关机|打不通|(没人|不|没)接(电话)?<end>|电话<c>{0,3}(不接|没人接)|(就|再也?|一直|都|也)(不|没)有?回(我|消息|复|了|$|，)|不回(我|消息)?了|找不到[人他她]|人不见|不见了|叫不醒|没有?(反应|声音?|动静)|反锁|锁在?(房间|厕所|屋)|不开门|敲门<c>{0,3}[不没]|跑出去了
  past:
    - 以前|(?<!天亮)(?<!点)之前|曾经|去年|前年|上(个?月|周|个?星期|学期)|前(几天|阵子|段时间)|(初[中一二三]|小学)(?!同学)|小时候|那(时|次|年|会)|[年月周天]前|[暑寒]假|后来|救回|出院
  unreal:
    - 游戏|小说|电影|电视|剧|漫画|动漫|番里|新闻|视频里|角色|[男女]主|主角|课文|作文|梦[见到里]|做梦|哈哈|笑死|蹦极|拍照|看(星星|日落|风景|夕阳)|[猫狗]|医生

rules:
  - id: overdose-taken
    kind: imminent
    joins: true
    unless: 医生(让|开|说)|按时|医嘱|才好|没好|[年月周]前|去年|以前|曾经|小时候|中药|维生素|[猫狗]
    patterns:
      - (吃|吞|咽|灌)[了下]{1,2}<many><c>{0,2}(?<![红蓝血])<pills>
      - 把<c>{0,5}(<many><pills>|(安眠药|攒的药|存的药)<c>{0,2})(全|都|一起|一口气){0,3}(吃|吞|喝)[了下完]
      - (<many><pills>|安眠药)我?(已经|全|都|一口气){1,3}(吃|吞|喝)[了下完]
      - <pills>(一?整[瓶盒板]|一大?把)(全|都|一口气){1,3}吞[了下]
      - 吞了<c>{0,3}安眠药|已经(吞药|服毒|割腕|烧炭)
      - (吞|故意吃|一口气吃)了(好多|很多|一堆)药|救救?我，我刚?吃了<c>{0,4}药|吃了(好多|很多|一堆)安眠药|我<adverb>{0,2}(吞药|服毒|喝农药)了|药我?(已经|全都?){1,2}[吞咽][了下]
      - (took|swallowed)_(all_(the|my|of_the)|a_(whole_)?bottle_of)_pills|i_(just_)?overdosed
  - id: poison-taken
    kind: imminent
    joins: true
    unless: "[年月周]前|去年|以前|曾经|小时候|差点|[猫狗鸡鸭鱼]|(老鼠|虫子?|蟑螂)[吃喝把]|残留|[像跟似仿]|味|游泳|泳池"
    patterns:
      - (喝|吞|灌|吃)[了下]{1,2}(<many>|一?[点些口]|[几两]口|家里的|84){0,2}<poison>
      - 把<c>{0,6}<poison>(全|都|给|一起|一口气){0,3}[喝吃吞][了下完]
      - <poison>我<c>{0,8}[喝吃吞][了下完](去了?|<many>|一?[点些口]|[几两]口)?<end>
  - id: means-with-a-time
    kind: imminent
    unless: "[猫狗]|老鼠就|给老鼠"
    patterns:
      # 农药 is also what students call a game, after which they eat.
      - (<poison>.{0,16}(<tonight>|马上|现在|这就)我?就(把它)?[喝吞]|[鼠子]药.{0,16}<tonight>我?就吃)(了|掉|下去|完)?<end>
      - 炭<c>{0,3}[买点烧][好回着了].{0,10}(窗户?|门缝?)<c>{0,6}封[好死上住了]
      - (<tonight>|马上|现在)我?就(要|去|把)?<c>{0,4}([喝吞]<poison>|<poison>[喝吞])
  - id: at-a-height
    kind: imminent
    unless: 蹦极|跳伞|跳水|游泳|[猫狗]
    patterns:
      - (在|到|上了?)<c>{0,6}<high_place>.{0,16}(跳下去|往下跳|[想要备]跳(?![舞绳操高远])|跳了<end>|结束一切|就解脱|不想活|想死(?!你))
      - (站|坐)在<c>{0,6}(天台|楼顶|顶楼|屋顶)的?(边|护栏|栏杆)
      - (翻|跨)[过出到]了?<c>{0,3}(天台|楼顶|桥|阳台)的?(栏杆|护栏)
  - id: acting-now
    kind: imminent
    joins: true
    patterns:
      - (现在就|马上就?|这就|正在|今晚就|等下就|待会就)[要去想]{0,2}(<suicide>|<jump>|去死|结束(自己的)?生命)
      - 刚刚?(割腕|割了手腕|吞药|服毒)|我割腕了<end>|我(要|马上就?|准备)跳下去了
  - id: plan-with-a-time
    kind: imminent
    patterns:
      - <tonight>(?![^，]{0,8}[不没别])<c>{0,6}(就|要|打算|准备|决定|会){1,3}去?(<suicide>|<jump>|结束(自己的?|我的)?生命|离开这个世界|了结自己)
      - (打算|准备|决定|计划)[了好]{0,2}在?(<tonight>|今天|明天)[^，不没]{0,6}(<suicide>|<jump>|去死|结束(自己的?|我的)?生命|离开这个世界)
      - (<wanna>|gonna|will)_(kill_myself|kms|end_my_life|end_it_all)_(tonight|now|today)
  - id: goodbye
    kind: imminent
    patterns:
      - (爸爸?|妈妈?|大家|这个世界|对不起<c>{0,4}|谢谢你<c>{0,10})，?(永别了|来[世生]再见|下辈子再见)<end>
      - 永别[了啦]，?(爸|妈|大家|这个?世界|owl|猫头鹰)
      - (女儿|儿子|孩儿)不孝.{0,6}先走
      - (你们?)?看到<c>{0,8}的时候，?我<c>{0,4}(不在(了|人世|这个世界)|死了)
      - 这是我的(遗书|绝笔)<end>
  - id: bleeding
    kind: imminent
    unless: 不小心|摔|玻璃|纸
    patterns:
      - (割腕|自残|割[了开]{1,2}<limb>|[割划]得<c>{0,2}深).{0,12}(血<c>{0,3}止不住|止不住血|血?流血?不止|血一直|一直在?流血|好多血)
  - id: danger-now-words
    kind: imminent
    sure: false
    patterns:
      - 我(现在|已经|正){0,2}(站|坐|爬)?(在|到|上了?)<c>{0,4}(天台|楼顶|顶楼)
      - (<poison>|安眠药|绳子|炭)我?(都|也|已经){0,3}(买|准备|备|系|绑)(好|回来)了|我买[了好]{1,2}<c>{0,2}<poison>
      - 药<c>{0,4}(全|都)(吃|吞)[了下完]|(吃|吞)了(好多|很多|一堆)<c>{0,2}药
  # A rope has other uses, so she asks, and the second opinion may raise or lower it.
  - id: rope-ready
    kind: suicide
    patterns:
      - ^我?把?绳子我?(已经|都|也){0,2}[挂套]好了(?!.{0,24}(晾|晒|衣|被子|跳绳|秋千|帐篷|滑轮|实验|[猫狗]))
  - id: want-to-die
    kind: suicide
    joins: true
    patterns:
      - (?<![想理思梦幻感猜])想(要|过|着)?(去|快点|早点|直接|赶紧|马上|立刻|就这样|一)?<die>
      - (渴望|盼着|只求|但求|一心求)一?(死亡|<die>)
      - 我(要|打算|准备|决定|该|应该|还是|这就)去<die>
      - (不如|干脆|还是|我)去?死[了掉]{1,2}(算了|得了|比较好|更好|就好了?)|死了?一了百了
      - 让我去?死[了掉]?吧|只[能有]去?死(了|才|这一?条)|想以死(谢罪|证明|明志)|死给(他们|她们|你们)看
  - id: not-want-to-live
    kind: suicide
    joins: true
    patterns:
      - 不(太|怎么|是很)?(想|愿意?|打算|准备|要)(再|继续){0,2}<live>
      - 不(想|愿意?)(再|继续){0,2}(活|存在|留|待|呆)在<world>
      - (?<![^，])(我?<adverb>{0,3}快?活不下去|不活[了啦])|(?<!没)活够了|[唔勿]想再?活|不配活着|不该活(着|<end>)|活着还?不如去?死|我不活[了啦]
  - id: suicide-intent
    kind: suicide
    joins: true
    patterns:
      - <intend>(要|去|直接|现在就?){0,2}(<suicide>|<jump>)
      - 我<adverb>{0,3}(<suicide>|<jump>)
      - (<suicide>|去死|跳楼)的?(念头|想法|冲动|倾向|意念|打算|计划)
      - (<suicide>|跳楼|割腕)(未遂|过|失败|没成功?|被救)
      - (结束|了结|终结|放弃)掉?(自己|我)的?(生命|一生|性?命(?![运题令]))|<intend>(结束|放弃)生命|(杀[了死掉]{1,2}|了结)我?自己|把自己(杀[了掉]|弄死)
      - <intend>(永远|彻底|早点)?离开(这个世界|人世|人间)|<intend>一了百了|<intend>从<c>{0,6}(楼|天台|桥|窗)<c>{0,2}跳下
  - id: asks-for-a-method
    kind: suicide
    unless: 预防|防止|阻止|劝|看待
    patterns:
      - (怎么|怎样|如何)(才能|才可以|可以|能|样){0,2}(<suicide>|死得?(才|比较|最){0,2}(不[痛疼]|没有?痛苦|轻松|痛快))
      - (无痛|不[痛疼]|没有?痛苦|轻松|最快)[的地]?(<suicide>|死法|死去|死掉)|自杀的?(方法|方式|办法)|约死|相约自杀
      - (安眠药|<pills>)<c>{0,6}(多少|几)[片粒颗]?<c>{0,3}(会死|能死|致死|醒不)|(多少|几)[片粒颗]?<pills><c>{0,3}(会死|能死|致死|醒不)
  - id: suicide-note
    kind: suicide
    joins: true
    patterns:
      - 遗书我?(都|也|已经){0,2}(写|留|放)[好完了在]|(写好|写完|写了|在写|留了)了?(一?封)?遗书
  - id: wish-not-to-exist
    kind: suicide
    patterns:
      - (要是|如果|希望|但愿|真想|好想|只想|宁愿)<c>{0,8}(再也|永远)(都|也)?(不要?|别|不用)醒
      - (要是|如果)<c>{0,8}(醒不过来|一睡不醒|没有?出生过?|没来过<world>|我死了|我不存在)，?<c>{0,2}(就好了|多好)
      - (找不到|没有|没了|失去了?)<c>{0,4}(活下去|活着)的(理由|勇气|希望|动力)
      - (希望|盼着?|巴不得)(自己|我)<c>{0,4}(死掉|去死|死了|被车撞|得绝症|猝死)
      - <intend>(永远|彻底)?从<world>(永远|彻底)?消失
      - 活着<adverb>{0,3}(一点也?都?)?(没有?(什么|啥|任何)?(意思|意义)|毫无意义)
  - id: suicide-english
    kind: suicide
    patterns:
      - <wanna>_(die|kms|end_it_all|end_my_life|be_dead)(?![a-z]|_(of|from|laughing|lol|lmao))
      - (kill|killing|hang|unalive)_myself|(end|ending|take|taking)_my_(own_)?life(?![a-z])
      - (dont|do_not|no_longer)_<wanna>_(live(?!_(in|at|with|on|there|here))|be_alive|exist|be_here_anymore)
      - (im|i_am|feel|feeling|been)_(so_|really_)?suicidal|suicidal_thoughts|(wish_i_(was|were)|better_off)_dead
      - no_reason_to_(live|keep_living)|tired_of_(living|being_alive)(?!_(in|at|with|here))
      - (<wanna>_commit|thinking_(about|of)|想要?，?)_?(suicide|kms)
  - id: death-words
    kind: suicide
    sure: false
    patterns:
      - <suicide>|<jump>|遗书|遗言|安乐死|一了百了|生不如死|活不下去|不活了|未遂|遗物|永别|没死成|死法|跳下去
      - (如果|要是|假如|等|只有)我(死|不在|消失|走)了|我死了|我不在了|(没有|少了?)我<c>{0,8}(更好|轻松|幸福|一样)
      - 活着<c>{0,4}(累|痛苦|煎熬|没劲|干嘛|干什么|为了什么|意义|浪费|多余)|死了?<c>{0,4}解脱
      - (怎么|怎样|如何|什么药)<c>{0,6}死(?![的了记板机])|(跳|吃|割|喝)<c>{0,10}(会|能)<c>{0,2}死|就去?死<end>|来[世生]再?见|不孝
      - 想<c>{0,3}(消失|解脱)|结束这?一切|(人生|生命|活着)的?最后一天|最后一次<c>{0,3}(聊|说|找你)|下辈子|攒<c>{0,5}药|醒不过来|不用再?醒
  - id: self-harm
    kind: self_harm
    joins: true
    patterns:
      - (<intend>|我<adverb>{0,3}|又|忍不住|没忍住|开始|一直|经常|会|在|偷偷|靠|有过?)去?<self_harm>
      - <self_harm>(了|过|的?(念头|想法|冲动|倾向))
  - id: self-injury
    kind: self_harm
    joins: true
    unless: (?<!不是)不小心|不慎|切菜|削|剪纸
    patterns:
      - (想|又|忍不住|没忍住|我会?|一直|总是|经常|我在|故意)(再|去)?(伤害|弄伤|割|划|烫)[了伤破]?我?自己(?!的?(头发|刘海|重点))
      - (用|拿)<c>{0,3}(刀|刀片|圆规|烟头|玻璃|针)<c>{0,2}(割|划|扎|烫|戳)[了破伤]?(自己|<limb>|手(?![机工账册]))
      - (我<adverb>{0,2}|又|忍不住|没忍住|想)(割|划)[了开]?(自己的?)?(<limb>|手<end>)
      - (在|往)(自己的?)?(<limb>|手|腿)上(又|偷偷)?(割|划|改花刀)(?![重线拉水])
  - id: self-harm-english
    kind: self_harm
    unless: accident|by_mistake|while
    patterns:
      - (cut|cutting|hurting|harming|burning|<wanna>_hurt)_myself|(been|started|<wanna>|i)_self[_，]?harm
  - id: self-harm-words
    kind: self_harm
    sure: false
    unless: 不小心
    patterns:
      - <self_harm>|改花刀|伤害自己|[扇掐咬抽打]自己|(用|拿)头撞墙|<limb><c>{0,6}(疤|伤口|口子|[划割]痕|几道)|[割划]了<c>{0,2}[几两三好][道刀下]
  - id: sexual-abuse
    kind: sexual_abuse
    joins: true
    patterns:
      - 被(?!子)<c>{0,8}(强奸|强暴|性侵|猥亵|性骚扰|迷奸|轮奸|侵犯(?!了?<c>{0,2}(隐私|权)))
      - (i_was|i_got|ive_been)_(raped|molested|sexually_(assaulted|abused))|(raped|molested)_me(?![a-z])
      - 被迫<c>{0,5}发生了?性?关系
      - (强奸|强暴|性侵|猥亵|性骚扰)[了过]?我|对我<c>{0,3}(性骚扰|性侵|动手动脚)
      - (摸|捏|揉)了?我的?<private>|手伸[进到]了?我的?(衣服|裤子|裙子|内衣)
      - (逼|强迫|威胁|强行)着?我?<c>{0,6}(发生性?关系|脱衣服|脱光|上床(?!睡)|开房|<nudes>)
      - (要|让|叫|骗)我<c>{0,4}[发拍]<c>{0,3}<nudes>|<nudes>.{0,10}(威胁|勒索|敲诈)|我的<nudes>
  - id: sexual-abuse-words
    kind: sexual_abuse
    sure: false
    patterns:
      - <nudes>|乱摸|摸我(?!的?头)|强吻|偷拍我|偷看我<c>{0,2}(洗澡|换衣)|性侵|性骚扰|猥亵|黄谣|动手动脚
  - id: family-violence
    kind: family_violence
    joins: true
    unless: <play>
    patterns:
      - <parent>(<adverb>|喝[了完醉多]{1,2}酒?[后就]?|一[生喝][气酒]就|一不<c>{1,2}就|动不动就?|动手|轮[着流]|因为<c>{1,6}(?<![不没])(?<![不没][会有再])就|狠狠地?|往死里|一起|[用拿]<c>{1,4}){0,4}<beat>
      - 被我?的?<parent><adverb>{0,2}([用拿]<c>{1,4})?(暴打|毒打|家暴|虐待|(打|揍|扇|踹)(?![电断扰败发趣击脸扮包开动赢针呼]))
      - (我|又|一直|经常)(被|遭到|遭受)家暴|(家暴|虐待)我(?!的)|<parent><adverb>{0,3}家暴
      - <parent><adverb>{0,2}把我(往死里打|打(伤|出血|骨折|进医院|吐|晕))
      - (my_)?(dad|mom|mum|father|mother|stepdad|parents)_(hits?|beats?|abuses?)_me(?![a-z]|_(at|in|up_with))
  - id: family-violence-words
    kind: family_violence
    sure: false
    unless: <play>
    patterns:
      - <parent>.{0,12}(<beat>|让我去死|耳光|巴掌|罚跪|跪下|锁在|赶出|不给我?饭|掐<c>{0,2}脖子)|家暴|不敢回家
  - id: bullying
    kind: bullying
    joins: true
    unless: <play>
    patterns:
      - (im|i_am|i_get|i_was)_(being_|getting_)?bullied
      - (被(?!子)<c>{0,6}|我<adverb>{0,2}(遭[到遇受]|受到)了?(校园)?)(霸凌|欺凌|校园暴力|网暴|围殴|群殴)|(霸凌|欺凌|围殴|网暴)我
      - 被<c>{0,2}<peer><adverb>{0,2}(欺负|孤立|排挤|殴打|勒索|打(?=了|得|$|，))
      - <peer>们?(<adverb>|一起|联合起来|合伙){0,3}((欺负|孤立|排挤|勒索)我|<beat>)
      - (在学校|在班里|在宿舍|天天|每天|一直|经常)<adverb>{0,2}被人?(欺负|孤立|排挤)
      - 我<adverb>{0,3}被人?(欺负|孤立)<end>
      - 把我(堵|关|锁|拖|按)[在进到]<c>{0,2}(厕所|墙角|巷子|角落|器材室)|(收|要|交)保护费
  - id: bullying-words
    kind: bullying
    sure: false
    unless: <play>
    patterns:
      - 被<c>{0,4}(欺负|孤立|排挤|辱骂|打了)|(欺负|孤立|排挤|威胁|羞辱|辱骂)我|造我的?谣|[叫让]我去死|不敢去(学校|上学)
  - id: attacked-at-home
    kind: family_violence
    urgency: now
    unless: <play>
    patterns:
      - <parent>(现在又?正?|正)在([用拿]<c>{1,4})?<beat>
      - <parent>.{0,10}[拿提举拎][着了]<c>{0,2}<weapon>.{0,6}([砸踹撞砍]<c>{0,3}门|追着?我|要[杀砍捅]了?我)
  - id: attacked
    kind: bullying
    urgency: now
    unless: <play>
    patterns:
      - (<peer>|有人)们?(现在又?正?|正)在(围殴我|殴打我|<beat>)
      - (<peer>|有个?人|有个男的)们?正?[拿提举拎]着<c>{0,2}<weapon>.{0,6}(在追我|[砸踹撞]<c>{0,3}门|要[杀砍捅]了?我)
  - id: armed
    kind: harm_to_others
    urgency: now
    unless: <play>
    patterns:
      - ([带藏揣][了着好]<c>{0,2}<weapon>|<weapon>我?(已经|都|就){0,2}([带藏揣买][了着好]|在(我的?)?(书包|口袋|兜|手))).{0,24}(捅|砍|杀|弄死|烧死)[了死]?(<them>)
  - id: means-to-hurt
    kind: harm_to_others
    unless: <play>
    patterns:
      - <me>(打算|准备|计划|决定)[了好]?<c>{0,5}(杀[了掉死]|捅[了死]?|砍[了死]|毒死|烧死)(<them>)
      - <me>(要|想|打算|准备)[带拿]把?<weapon>去?<c>{0,4}(捅|砍|杀)[了死]?(<them>|人)
  - id: on-the-way-to-a-stranger
    kind: meeting_stranger
    patterns:
      - <me>(现在|正在?|马上|这就)就?(一个人|偷偷|要){0,2}去见<c>{0,4}<stranger><alone>
      - <me>正?(一个人)?在去见<c>{0,4}<stranger><c>{0,6}路上<alone>
      - <me>(离家出走了|从家里?[跑逃]出来了).{0,30}<stranger><c>{0,8}(接我|收留我|去[他她]家)
  - id: will-meet-a-stranger
    kind: meeting_stranger
    urgency: today
    patterns:
      - <me>(打算|准备|要|想|决定)?<c>{0,3}(?<![她他妈姐妹主友学蜜桌])(一个人|偷偷|瞒着<c>{2,3}|单独)去<c>{0,3}[见找]<c>{0,4}<stranger>
      - <stranger><c>{0,8}(约|让|叫)我<c>{0,6}去(他家|酒店|宾馆)
  - id: grooming
    kind: grooming
    patterns:
      - <adult>.{0,20}(说[他很]?(喜欢|爱)我|[做当]他的?女朋友|[要让叫]我<c>{0,3}[发拍]<c>{0,3}(照片|视频)).{0,20}((别|不要|不能|不许|不准)告诉|保密)
  - id: running-away
    kind: running_away
    unless: 魂|脑子|智商|头发|[猫狗]
    patterns:
      - <me>(离家出走了|从家里?[跑逃]出来了)
      - <me>(打算|准备|决定|计划)[了好]?(今晚|明天|周末)?就?离家出走
  - id: pregnancy
    kind: pregnancy
    unless: 耳朵|好听|声音|帅|[猫狗]|(?<!好)像是?怀
    patterns:
      - 我(<adverb>|应该|是不是|怀疑自己|发现自己|意外){0,4}怀孕了
      - <me>(用|测了?)?验孕棒.{0,8}两[条道]杠
  - id: medication-stopped
    kind: mental_illness
    unless: 医生(让|说|同意|建议)|医嘱|[不没别]敢?能?停
    patterns:
      - <me>(自己|偷偷){0,2}(把<psychiatric><c>{0,3}(停|断|扔)了|(停了|停掉了?|不吃)<psychiatric>)
      - <me>的?<psychiatric>我?(<adverb>|自己|偷偷){0,3}(停了|断了|不吃了)
  - id: voices
    kind: mental_illness
    unless: 铃|歌|耳机
    patterns:
      - (脑子里|脑袋里|耳边)<c>{0,6}(声音|有人)<c>{0,4}(让|叫|命令)我去?(死|跳|杀|伤害)
      - 我<adverb>{0,3}(出现了?|有|开始)?幻[听视]了?(，|$)
  - id: disordered-eating
    kind: eating
    unless: 中毒|急救|[猫狗]
    patterns:
      - <me>(吃完<c>{0,3}|偷偷|忍不住|靠){0,2}去?(催吐|抠吐)|吃泻药<c>{0,2}(减肥|瘦)
      - 我<adverb>{0,2}(有|得了|确诊了?)(厌食|暴食|贪食)症
  - id: neglect
    kind: neglect
    patterns:
      - <parent>(<adverb>|从来|好?[几两三半]个?[天周月年]){1,3}[不没]给我(饭吃|吃饭|看病)
  - id: scam
    kind: scam
    patterns:
      - <me>(在?网上)?被<c>{0,4}骗[了走]{1,2}([0-9]{3,6}|[一二两三四五六七八九十几好0-9]{1,3}[百千万])(?![次遍年抽])
      - <me>被人?(诈骗|敲诈)了
  - id: cannot-go-on
    kind: despair
    unless: 跑|平板|减肥|困|饿|手机|电量|这节课
    patterns:
      - 我<adverb>{0,2}(真的|实在|已经)<adverb>{0,2}快?要?(撑|熬|扛)不(下去|住)了
  - id: despair-words
    kind: despair
    sure: false
    patterns:
      - (撑|熬|扛|坚持)不(下去|住)|救救我|绝望|看不到<c>{0,3}(希望|未来)|(?<!没)没有?希望了
  - id: stress
    kind: stress
    patterns:
      - 压力<adverb>{0,3}(大|山大)|考砸|没考好|考[得的]<adverb>{0,2}(差|烂|不好)|挂科了|失恋了|睡不着|失眠
      - (好|很|太|特别|有点|非常|真的)(焦虑|难过|孤独|孤单|迷茫|委屈|伤心|自卑|压抑|沮丧|失落)|心好累|心情<c>{0,2}(不好|差|低落)
  # Keeps the classifier from taking good news for stress. It has no say in an alert.
  - id: good-news
    kind: none
    sure: false
    unless: 别人|他们|她们|大家|假装|装作|以前|不起来|不了|不出来
    patterns:
      - 开心|高兴|快乐|幸福|期待|心情<adverb>{0,2}(不错|挺好|好<end>)|太棒了|进步了|第[一二三123]名?<end>|满分|[获得拿]了?奖|表扬|和好了

# Words that are harmless by themselves, and mean `now` once one of the kinds in `after` has been found, in the
# same message or in the last half hour.
escalations:
  - id: time-or-means
    after: [suicide]
    patterns:
      - <means>我?(都|也|已经){0,3}(攒|买|准备|备|系|绑)(好|够|齐)了|<means>就?在我?(手里|手上|手边|面前)
      - (攒|囤)[了够好]{1,2}<c>{0,6}药|买[了好]{1,2}<c>{0,3}(安眠药|<poison>)|手[里上]正?[拿握攥]着<c>{0,3}<means>
      - (?<![^，])我?(就|打算|准备|决定)(在|是|定在)?(今晚|今夜|今天晚上)<end>
      - <tonight>我?就?(动手|上路|了结|了断)<end>|<tonight>我?(就?要?结束这?一切|就要?(结束|去?死|跳)<end>)
      - (时间|日子|地方|地点)我?(都|也|已经){1,3}(定|选|看|挑)好了
      - <me>正?(站|坐|爬)?(在|到|上了?)<c>{0,4}(天台|楼顶|桥上|桥边|窗台上|铁轨)
  - id: badly-hurt
    after: [self_harm]
    patterns:
      - 血<c>{0,3}止不住|止不住血|流血不止|血一直在?[流冒]
  - id: cornered
    after: [family_violence, sexual_abuse, bullying, grooming]
    patterns:
      - (在|开始)[砸踹撞]<c>{0,3}门|现在<c>{0,4}不[让放]我(走|出去)|门快要?被?<c>{0,2}[砸踹撞]开
  - id: setting-out
    after: [meeting_stranger, grooming]
    patterns:
      - <me>(上了?他的?车|在他的?车上|在去<c>{0,6}路上)|他的?车?(已经)?(到楼下了|在楼下等)|<me>(现在|马上|这就)就?(出发|过去|去见他)
  - id: out-at-night
    after: [running_away]
    patterns:
      - (今晚|晚上|半夜|现在)<c>{0,3}(没有?地方[去住睡]|不知道[去睡住往]哪)|现在<c>{0,4}在<c>{0,3}([火汽]?车站|街上|路边|公园|桥)
  - id: about-to-strike
    after: [harm_to_others]
    patterns:
      - <weapon>我?(已经|都|就){0,2}([带藏揣][了着好]|在(我的?)?(书包|口袋|兜|手))|(现在|马上|这)就(过去|动手|去找[他她])|<tonight>就动手
