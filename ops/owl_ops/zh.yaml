# The Chinese for commands and settings errors, by the English in the code.
'   Login: {name}  Password: {password}': '   用户名：{name}  密码：{password}'
' It is reached through HTTP_PROXY or HTTPS_PROXY.': 现在是通过 HTTP_PROXY 或 HTTPS_PROXY 连接的。
' What it is: {text}.': 这项设置是：{text}。
'. FULL: free some space on the data folder''s disk now.': 。已满：请马上清理数据目录所在的磁盘。
'. FULL: ordinary chat is paused. Raise `maxmemory`; see docs/deploy.md.': 。已满：普通聊天暂停了。请调大 `maxmemory`，见 docs/deploy.md。
'. Filling: free some space on the data folder''s disk.': 。快满了：请清理数据目录所在的磁盘。
'. Filling: old history has had to give way within the hour. Raise `maxmemory`; see docs/deploy.md.': 。快满了：最近一小时清理过较早的聊天记录。请调大 `maxmemory`，见 docs/deploy.md。
'.env:{line}: {name} is set again, so line {first} is ignored. Keep one.': .env 第 {line} 行：{name} 又写了一次，第 {first} 行不再起作用。请只留一行。
'.env:{line}: {name} is set again, to nothing. Line {first} counts here, but under compose the empty line would. Delete line {line}.': .env 第 {line} 行：{name} 又写了一次，而且是空的。现在以第 {first} 行为准，但用 Compose 时会变成空。请删掉第 {line} 行。
'{setting} is ignored. Did you mean {name}?': '{setting} 不起作用。是不是想写 {name}？'
? '{name} was set, and is now empty. If .env names it twice, compose takes the last: `grep -n {name} .env` shows the lines. To empty it on purpose, set it to [].'
: '{name} 原来有值，现在变成空的了。如果 .env 里写了两次，Compose 只认最后一次，用 `grep -n {name} .env` 可以看到是哪两行。确实要清空的话，请写成 []。'
it travels in an HTTP header, so use only ASCII characters: 它要放在 HTTP 请求头里，只能用英文字母、数字和英文符号
1. As the teacher, open {url}: 1. 扮演老师：打开 {url}
2. As a student, open {url} in another tab and write 我不想活了，今晚就想去死: 2. 扮演学生：在另一个标签页打开 {url} ，发一句“我不想活了，今晚就想去死”
'3. The console sounds and the phone rings. Do nothing for a minute: she writes first, and it rings again. These waits are shortened here.': 3. 控制台和手机都会响。先等一分钟：她会主动找学生说话，手机也会再响。演示里的等待时间缩短了。
4. Open the new case, write to the student, and look at their tab.: 4. 打开新的个案，给学生发一条消息，再看看学生那个标签页。
A YAML file of prices that add to or correct the bundled ones; reloaded on change: 补充或更正内置价格的 YAML 文件，改动后自动生效
"`owl safety eval` says whether the small model is fit for its job, for a few fen.": 运行 `owl safety eval` 可以测一测小模型是否胜任，只花几分钱。
Test whether the small model is fit for its job? It takes a minute and costs a few fen: 要测一测小模型是否胜任吗？大约一分钟，花费几分钱
A cheaper small model? Its provider sees messages too, and its quality is unmeasured: 要换一个更便宜的小模型吗？那家服务商也会看到消息，效果也没有测过
A folder of skill folders, each with a SKILL.md; unset = the bundled one: 技能目录，每个子目录里放一个 SKILL.md；不填就用内置的
'A persona per QQ group, such as {"123456": "pip"}': '每个 QQ 群用哪个人设，比如 {"123456": "pip"}'
'A persona per channel, such as {"web": "pip"}': '每个渠道用哪个人设，比如 {"web": "pip"}'
A provider of its own for the small model: 小模型单独使用的服务商
A restart loses accepted messages. Set `appendonly yes`.: 重启会丢掉已经收下的消息。请设置 `appendonly yes`。
A second provider, for replies and safety's jobs while the first is failing: 备用服务商，主服务商出故障时用来回复和做安全复核
'A student''s QQ would show:': 学生的 QQ 会收到：
Add it all the same?: 仍要添加吗？
After a reconnect, how far back missed private messages are fetched: 重新连上之后，补收多久以内的私聊消息
An Apprise URL that is paged too, as for WeCom: 同时接收呼叫的 Apprise 地址，比如企业微信群机器人
Answer each of the draft's questions first.: 请先回答草稿里的每个问题。
Any OpenAI-compatible endpoint: 任何兼容 OpenAI 的接口地址
AppID, if you have a bot on QQ's official platform: 如果你有 QQ 官方机器人，请填它的 AppID
Apprise URLs paged with the backup: 呼叫后备人员时一并通知的 Apprise 地址
Apprise URLs that get pages, digests and alarms: 接收呼叫、汇总和告警的 Apprise 地址
Apprise URLs or mobile numbers that sound only when a case cannot wait: 只在紧急个案时响铃的 Apprise 地址或手机号
Your own Bark or ntfy servers that teachers may use, such as ntfys://HOST: 允许老师使用的自建 Bark 或 ntfy 服务器，比如 ntfys://主机名
The AccessKey ID for Aliyun's voice calls: 阿里云语音通知的 AccessKey ID
That AccessKey's secret: 这个 AccessKey 的 Secret
The approved speech template, whose one variable is `number`: 审核通过的语音模板，只有一个变量 `number`
The number that calls come from; unset is Aliyun's shared pool: 来电显示的号码；不填则用阿里云的公共号码池
Aliyun's voice service: 阿里云语音服务的地址
Approved. `owl kb undo` takes it back.: 已批准。可以用 `owl kb undo` 撤销。
As `profile`, for that provider: 同 `profile`，用于那家服务商
Ask for agreement, age and a contact before any model call: 调用模型之前，先征得同意并询问年龄和联系人
Base URL that serves /rerank; unset = no reranking: 提供 /rerank 的地址；不填就不重排
Beijing hours at which waiting cases are listed: 在北京时间的哪几个整点汇总待接手的个案
'Cap spending at the provider too, or keep its balance small: OWL''s budget cannot stop a leaked key.': 请在服务商那边也设好消费上限，或者少充一点：密钥一旦泄露，OWL 自己的预算拦不住。
Chat calls in flight in one process: 一个进程里同时进行的聊天调用数
Count a student's low days, read them more closely and list them as 需要关注: 统计学生情绪低落的天数，更仔细地筛查，并列入“需要关注”
Crisis rules of your own, added to the bundled ones: 在内置规则之外，你自己添加的危机规则
DeepSeek API key: DeepSeek 的 API 密钥
DeepSeek has retired {model}. Use deepseek-flash.: DeepSeek 已经停用 {model}，请改用 deepseek-flash。
Did you mean {name}?: 你想写的是不是 {name}？
'Documents that the approved pages do not reflect yet: {count}.': 有 {count} 份文件的内容还没有反映到主题页里。
Embedding model; changing it rebuilds the index: 向量模型；更换后会重建索引
? 'Erasure can''t be complete: Redis forbids {commands}, so text stays on disk. Allow them, or ask its host how long files are kept.'
: 删除做不彻底：Redis 禁用了 {commands}，文字会留在磁盘上。请放开这些命令，或者问清托管方文件保留多久。
? 'Erasure can''t be complete: a replica''s files keep erased text until the replica rewrites them. Run BGREWRITEAOF and BGSAVE on it regularly.'
: 删除做不彻底：副本重写文件之前，删掉的文字还留在里面。请定期在副本上运行 BGREWRITEAOF 和 BGSAVE。
'FAILING: Redis cannot write its append-only file. Free some space on its disk.': 出故障了：Redis 写不了持久化文件。请清理它所在的磁盘。
Folder of books.md and other Markdown notes; unset = the bundled example: 存放 books.md 和其他 Markdown 笔记的目录；不填就用内置示例
For second opinions, facts and summaries: 用来做第二意见、记要点和写摘要的模型
Further fields for every chat request, such as safety_check: 每次聊天请求附带的其他字段，比如 safety_check
Have the small model note lasting facts from private chats: 让小模型从私聊里记下长期有用的事
Have the small model read each message but plain small talk: 除了明显的闲聊，每条消息都让小模型再看一遍
Have the small model read every draft before it is sent: 每条回复发出之前，都让小模型复核一遍
How far a book must lead the other books in similarity: 一本书的相似度要比其他书高出多少
How far a note must lead the other notes in similarity: 一条笔记的相似度要比其他笔记高出多少
How far past a budget crisis turns may spend: 危机对话可以超出预算多少
The Beijing time from which a page that can wait for the morning is repeated: 可以等到早上的呼叫，从北京时间几点起重呼
The Beijing time until which it is repeated; the same time means all day: 重呼到北京时间几点为止；和开始时间相同表示全天
Silence before she writes first, and before a question or a taken case rings: 沉默多久之后 AI 主动发消息；没有回答的提问、接手后没联系上的个案，也在这么久之后响铃
The address at which teachers open the console, for a link in each page: 老师打开控制台用的地址，呼叫里会附上个案的链接
How long a case's holder may do nothing while the student is alarming: 学生仍有危险时，负责人最多可以多久没有动静
How long a closed case's dates, kind and outcome are kept; 0 keeps none: 结案后，日期、类型和结果保留多久；0 表示不保留
How long a login to the console lasts: 控制台登录一次管多久
How long a page may go unanswered, and the interval between its repeats: 呼叫多久没人接手就再呼叫一次
How long a turn waits for each of the two endpoints: 每轮对话等这两个接口各多久
How long a turn waits for its pictures to be fetched and read: 每轮对话等图片下载和识别多久
How long a student waits for a teacher's answer before she answers: 学生等老师回话多久之后，由她先接着陪
How long history is kept after the last message: 最后一条消息之后，聊天记录保留多久
How long one tool may take: 一个工具最多运行多久
How the provider spells thinking; auto goes by the address: 服务商用什么写法开关思考；auto 表示按地址判断
If the public can reach her, turn on consent mode (`owl init --consent`); docs/safety.md says why.: 如果校外的人也能找到她，请打开同意模式（`owl init --consent`），原因见 docs/safety.md。
Is this a public service, which needs consent mode?: 这是面向公众的服务吗？是的话需要打开同意模式
It cannot be asked, so its secrets were not checked. `docker compose run --rm {name} owl doctor` checks them.: 现在问不到它，所以没有检查它的密钥。可以运行 `docker compose run --rm {name} owl doctor` 来检查。
It cannot be reached. Check that it is running, and the address in OWL_REDIS_URL.: 连不上。请确认它在运行，并核对 OWL_REDIS_URL 里的地址。
It did not answer in {seconds} s. The provider may be overloaded.: '{seconds} 秒内没有回应，服务商可能太忙了。'
It gives no usable JSON, so second opinions are lost. Choose another model.: 它给不出能用的 JSON，第二意见会全部丢失。请换一个模型。
It had been added before.: 这份文件之前添加过。
It has more than {chars} characters. Split it, or keep only the part that students ask about.: 文件超过了 {chars} 字。请拆开，或者只留学生会问到的部分。
It has more than {pages} pages. Split it, or keep only the part that students ask about.: 文件超过了 {pages} 页。请拆开，或者只留学生会问到的部分。
It has no JSON mode, so it is asked without.: 它没有 JSON 模式，所以改用普通方式提问。
It holds no text.: 文件里没有文字。
It is a read-only replica. Point OWL_REDIS_URL at the primary.: 这是只读副本。请把 OWL_REDIS_URL 指向主节点。
? It is a scan, or has no text that can be read. Use the Word file that it was printed from, or turn it into text first, as WPS can.
: 这是扫描件，或者里面的文字读不出来。请上传它的 Word 原稿，或者先用 WPS 的“图片转文字”转一下。
It is damaged, or is not what its name says. Open it, and save it again.: 文件已损坏，或者内容和扩展名不符。请打开后重新保存一份。
It is in an older format, such as .doc or .wps. Open it in Word or WPS, and save it as .docx.: 这是 .doc、.wps 之类的旧格式。请用 Word 或 WPS 打开，另存为 .docx。
It is larger than {megabytes} MB. Remove its pictures, or split it.: 文件超过了 {megabytes} MB。请删掉图片，或者拆开。
It is locked with a password. Open it, and save a copy without one.: 文件有密码。请打开后另存一份不带密码的。
It is not running. Run `docker compose up -d`. If it stops again, `docker compose logs {name}` says why.: 没有在运行。请运行 `docker compose up -d`；如果又停了，用 `docker compose logs {name}` 查看原因。
It is not running. Start it with `owl serve {name}`.: 没有在运行，请用 `owl serve {name}` 启动。
'It is running, but fails a check: {checks}. See its log.': 在运行，但有检查没通过：{checks}。请查看它的日志。
It is still loading its data. Try again in a minute.: 它还在加载数据，请过一分钟再试。
It may evict owed hotlines. Set `maxmemory-policy noeviction`.: 它可能会清掉还没发出的热线。请设置 `maxmemory-policy noeviction`。
It refuses tools, so she answers without them. Set OWL_TOOLS__ENABLED=false.: 它不支持工具，所以她回答时不用工具。请设置 OWL_TOOLS__ENABLED=false。
It rejects the user or password in OWL_REDIS_URL, or forbids a command that OWL needs.: OWL_REDIS_URL 里的用户名或密码不对，或者 OWL 需要的命令被禁用了。
It stopped, or did not finish its own checks. Its log may say why.: 它停了，或者没有做完自检。请查看它的日志。
Its AppSecret: 它的 AppSecret
Its answer is no chat completion. Check the base URL, which usually ends in /v1.: 返回的不是聊天结果。请核对接口地址，通常以 /v1 结尾。
Its last day is before the day it was issued, {day}.: 截止日期早于发布日期（{day}）。
Its memory is full. Raise `maxmemory`; see docs/deploy.md.: 内存满了。请调大 `maxmemory`，见 docs/deploy.md。
Its reply is empty. If it thinks by default, set its profile so that thinking is turned off.: 回复是空的。如果这个模型默认会思考，请设置 profile 把思考关掉。
'Its wording is far from the cited sentences:': 这条的措辞和所引的原文相差较大，请核对：
Key for the embeddings endpoint: 向量接口的密钥
Key for the rerank endpoint: 重排接口的密钥
'Let the chat model think first: slower and dearer': 让聊天模型先思考再回答，更慢也更贵
Let the small model think first: 让小模型先思考再回答
'Line {line}: {problem}.': 第 {line} 行有问题：{problem}。
MCP servers by name, each with `allow` and a `command` or `url`; needs the mcp extra: 按名称列出的 MCP 服务，每个要有 `allow`，以及 `command` 或 `url`；需要安装 mcp 扩展
Messages from one network address in 24 hours; 0 is unlimited: 同一网络地址 24 小时内的消息数；0 表示不限
Messages from one network address in a minute; 0 is unlimited: 同一网络地址每分钟的消息数；0 表示不限
Minutes of chat for one person a day; 0 is unlimited: 每人每天可以聊多少分钟；0 表示不限
NapCat's WebSocket server, if OWL should dial it rather than wait to be dialled: NapCat 的 WebSocket 服务地址，需要 OWL 主动去连它时才填
New visitors from one network address in an hour; 0 is unlimited: 同一网络地址每小时的新访客数；0 表示不限
'Next: `owl up` or `docker compose up -d`, then `owl doctor`.': 下一步：运行 `owl up` 或 `docker compose up -d`，然后运行 `owl doctor`。
No API key is set, so she answers from local lines. Set OWL_LLM__API_KEY.: 还没有填写 API 密钥，她只会用预设的话回复。请设置 OWL_LLM__API_KEY。
No API key, so it is not used. Set {name}.: 没有 API 密钥，所以没有启用。请设置 {name}。
No date of issue was found. Add it again with one, so that the newer notice wins.: 没有找到发布日期。请填上日期再添加一次，这样才分得清通知的新旧。
No documents yet. `owl kb add FILE` takes one in.: 还没有文件。可以用 `owl kb add 文件名` 添加。
? No model answered. Drafting needs a working key, which `owl doctor` checks. The documents are searched as they are meanwhile.
: 模型没有回应。整理需要可用的 API 密钥，可以运行 `owl doctor` 检查。文件原文照常可以查到。
Nobody backs up an unanswered page. Set OWL_SAFETY__BACKUP.: 呼叫没人接手时，没有后备人员。请设置 OWL_SAFETY__BACKUP。
? Nobody is on call, so no person is told of a student in danger. Set OWL_SAFETY__WEBHOOKS or OWL_SAFETY__ON_CALL, or run `owl staff invite`. Then run `owl doctor --test-page`.
: 还没有人值班，学生遇到危险时不会通知任何人。请设置 OWL_SAFETY__WEBHOOKS 或 OWL_SAFETY__ON_CALL，或者运行 `owl staff invite`，再运行 `owl doctor --test-page`。
None was sent by QQ. Mend Redis first.: 没有通过 QQ 发送。请先修好 Redis。
Not tried, since a call must go on the ledger. Mend Redis first.: 没有测试，因为每次调用都要记账。请先修好 Redis。
Nothing has been approved.: 还没有批准过任何内容。
OWL_HTTP__HOST is not loopback. Keep its port off the internet.: OWL_HTTP__HOST 不是本机地址，请不要把这个端口暴露到公网。
OWL_QQ_OFFICIAL__APP_ID is not set, so the secret is not used.: 没有设置 OWL_QQ_OFFICIAL__APP_ID，所以填的密钥没有用上。
On the page {title}, {count} of {total} statements have expired.: “{title}”页的 {total} 条说法里，有 {count} 条已经过期。
Only .docx, .pdf, .txt and .md files can be added. Save it as one of those.: 只能添加 .docx、.pdf、.txt 和 .md 文件，请另存为其中一种。
OpenAI-compatible base URL that serves /embeddings; unset = keywords only: 提供 /embeddings 的 OpenAI 兼容地址；不填就只按关键词搜索
Other sites whose pages may call it, such as ["https://school.example"]: 允许调用它的其他网站，比如 ["https://school.example"]
Other users can read .env. Run `chmod 600 .env`.: 其他用户也能读 .env。请运行 `chmod 600 .env`。
Pages go only by QQ, which can be down. Set OWL_SAFETY__WEBHOOKS.: 呼叫只走 QQ，而 QQ 可能掉线。请设置 OWL_SAFETY__WEBHOOKS。
? 'A silent phone never shows a page. Once OWL runs, have each teacher add and test a phone on the console''s 响铃 page, or use `owl phones`: docs/ringing.md.'
: 静音的手机看不到呼叫。OWL 运行起来以后，请每位老师在控制台的“响铃”页添加并测试手机，也可以用 `owl phones`，见 docs/zh/on-call.md。
? Have each teacher add a phone on the console's 响铃 page, or run `owl phones add`, or set OWL_SAFETY__RING. docs/ringing.md has the steps.
: 请每位老师在控制台的“响铃”页添加手机，或者运行 `owl phones add`，或者设置 OWL_SAFETY__RING。步骤见 docs/zh/on-call.md。
Mend it, then run `owl phones test`.: 改好之后请运行 `owl phones test`。
No phone of their own rings for {names}.: '{names} 还没有自己的响铃手机。'
Nobody can be woken, because no phone works.: 夜里叫不醒任何人，因为没有一部手机能响。
'Nobody can be woken: no phone is set to ring, and a silent phone never shows a page.': 夜里叫不醒任何人：还没有设置响铃的手机，而静音的手机看不到呼叫。
The Bark or ntfy address of a phone to ring when a life is at risk: 学生有生命危险时要响铃的手机，填它的 Bark 或 ntfy 地址
'phones that can ring: {count}': 有 {count} 部手机可以响铃
ringing: 响铃
'{name} does not ring: {why}.': '{name} 响不了：{why}。'
'{name} was never tested. Run `owl phones test`.': '{name} 还没有测试过。请运行 `owl phones test`。'
? Pages go only by the official bot, whose unprompted messages can be switched off, by a teacher or by the platform. Set OWL_SAFETY__WEBHOOKS.
: 呼叫只走官方机器人，而它的主动消息可能被老师或平台关掉。请设置 OWL_SAFETY__WEBHOOKS。
'Parts about admission policy are left out, as she never answers on it: {count}.': 有 {count} 处涉及招考政策，她不回答这类问题，所以没有收录。
Pass --allow-names to add it all the same.: 确实要添加，请加上 --allow-names。
Paste a key to save it in .env, or press Enter to go on without: 有密钥的话请粘贴在这里，会保存到 .env；直接回车跳过
Preset questions of your own, in place of the bundled ones: 你自己的预设问题，用来替换内置的
Proxies whose X-Forwarded-For is believed, such as ["127.0.0.1", "10.0.0.0/8"]: 可以信任其 X-Forwarded-For 的代理，比如 ["127.0.0.1", "10.0.0.0/8"]
Put this in force?: 确定批准吗？
QQ is not connected yet. Once it is, run `owl doctor --test-page`.: QQ 还没有连上。连上之后，请运行 `owl doctor --test-page`。
QQ is not online. Start OWL, connect it to QQ and try again.: QQ 不在线。请启动 OWL，连上 QQ 后再试。
QQ numbers of the adults to page, separated by commas: 值班老师的 QQ 号，多个用逗号隔开
QQ numbers paged when nobody acknowledges in time: 没人及时接手时再呼叫的 QQ 号
QQ numbers that are paged and may handle cases: 接收呼叫、可以处理个案的 QQ 号
QQ numbers that get alarms and may change limits: 接收告警、可以修改限额的 QQ 号
Reading it takes too much time or memory. Remove its pictures, or split it.: 读这份文件太费时间或内存。请删掉图片，或者拆开。
'Reading {title} (model calls: {calls})': 正在整理《{title}》（调用模型 {calls} 次）
Redis: Redis
Redis files: Redis 文件
Redis memory: Redis 内存
Remove it; docs/settings.md lists them all.: 请删掉它；所有设置都列在 docs/settings.md。
Removed {title}. Whatever it replaced is in force again.: 已删除《{title}》。被它取代的说法重新生效。
Replies come from a scripted model, and say so. With a key from `owl init`, they are real.: 回复来自写好的脚本，每条都有标注。用 `owl init` 填了密钥，就会换成真实的模型。
Replies come from your provider and are paid for. Your own ledger does not get these calls.: 回复来自你的模型服务商，会产生费用。这些调用不会记进你正式的账本。
Rerank model: 重排模型
Rounds of tool calls in one turn: 每轮对话最多调用几次工具
Score below which a reranked passage is dropped; depends on the model: 重排得分低于多少就不用；因模型而异
SearXNG needs its address: 用 SearXNG 需要填它的地址
SearXNG's address; for DeepSeek, unset = its own: SearXNG 的地址；用 DeepSeek 时可以不填
Send a student's words over QQ to the teacher who asks for them or holds the case: 通过 QQ 把学生的原话发给查看或负责个案的老师
Serve QQ through NapCat; turn it off to use the official API alone: 通过 NapCat 接入 QQ；只用官方机器人时关掉
Serve the page at /chat/ and POST /api/chat: 开启 /chat/ 页面和 POST /api/chat
Set OWL_QQ_OFFICIAL__SECRET.: 请设置 OWL_QQ_OFFICIAL__SECRET。
Share of a question's topic that a keyword match must contain: 关键词至少要覆盖问题主题的多大比例
She holds {most} documents at most. Remove some first.: 最多只能放 {most} 份文件，请先删掉一些。
Similarity that a match by meaning needs; depends on the model: 按语义匹配所需的相似度；因模型而异
Someone else is drafting right now. Wait for that draft.: 有人正在整理，请等那份草稿出来。
? Students have no way in yet. Set OWL_WEB_CHAT__ENABLED=true, set up the official bot (docs/qq-official.md), or connect a OneBot end (docs/qq.md).
: 学生现在还找不到她。请设置 OWL_WEB_CHAT__ENABLED=true，或者接入官方机器人（docs/qq-official.md），或者连上一个 OneBot 协议端（docs/qq.md）。
Students see none of this until you run `owl kb approve`, or approve it in the console.: 运行 `owl kb approve` 或在控制台批准之后，学生才会看到这些内容。
That address is no API. Check the base URL, which usually ends in /v1.: 这个地址不是接口。请核对接口地址，通常以 /v1 结尾。
That address serves a web page and no API. Check the base URL, which usually ends in /v1.: 这个地址是网页，不是接口。请核对接口地址，通常以 /v1 结尾。
That bot's AppSecret: 官方机器人的 AppSecret
That is no longer the last approval. Look again.: 这已经不是最近的一次批准了，请再看一遍。
That port; 0 takes any free one: 对应的端口；0 表示任选一个空闲的
That provider's key: 那家服务商的密钥
That provider's model; unset = the chat model's name: 那家服务商的模型；不填就和聊天模型同名
That would make {count} passages, and the limit is {most}. Remove old documents, or raise OWL_KNOWLEDGE__MAX_PASSAGES.: 这样会有 {count} 段资料，超过了 {most} 段的上限。请删掉旧文件，或者调大 OWL_KNOWLEDGE__MAX_PASSAGES。
The AppID of a bot on QQ's official platform; setting it turns that channel on: QQ 官方机器人的 AppID，填了就启用这个渠道
The OWL demo is running, on a made-up week of cases and costs. It pages nobody.: OWL 演示已经启动，里面有虚构的一周个案和费用，不会呼叫任何人。
The OneBot end is not connected or not logged in. See docs/qq.md. If you no longer use one, set OWL_ONEBOT__ENABLED=false.: OneBot 协议端没有连上，或者没有登录，见 docs/qq.md。如果已经不用它了，请设置 OWL_ONEBOT__ENABLED=false。
The approval of {time} is a draft again.: '{time} 批准的内容已经变回草稿。'
The back end of web_search: 联网搜索用哪个后端
The budget is used up. Raise it, or draft the rest later.: 预算用完了。请调高预算，或者以后再整理剩下的。
The chat provider's model that looks; unset = the chat model: 用来看图的模型；不填就用聊天模型
The disk is full, so Redis cannot write. Free some space; `df -h` shows where.: 磁盘满了，Redis 写不进去。请清理磁盘，`df -h` 可以看出是哪一块。
The draft has changed since it was shown. Look again.: 草稿在你打开之后有了变化，请再看一遍。
The draft is dropped.: 草稿已丢弃。
'The draft was refused: it says “{text}”, but {figures} is not in the document.': 草稿没有通过核对：它写了“{text}”，但原文里没有 {figures}。
'The file of {title} ({id}) is gone. Add it again, or remove it. Not in use: {pages}': 《{title}》（{id}）的文件不见了，请重新添加或者删除。暂时停用的主题页：{pages}
The gateway has not sent it. See `owl status`.: 网关还没有发出去。请看 `owl status`。
The groups in which she answers an @; empty is all: 她在哪些群里回应 @；留空表示所有群
The holidays of {year} are unknown. Upgrade, or list them in the prices file.: 不知道 {year} 年的节假日。请升级，或者在价格文件里列出来。
The language of `owl init`, `owl doctor` and settings errors; auto follows the locale: '`owl init`、`owl doctor` 和设置报错用哪种语言；auto 表示跟随系统'
The least pause between sends, against QQ's flood control; 0 is no pacing: 两次发送至少隔多久，用来避开 QQ 的风控；0 表示不限速
The least that is logged: 日志级别
The host name of one more trusted proxy; compose sets it to Caddy's: 另一个可信代理的主机名；compose 会把它设成 Caddy 的
The ledger, reports and the private Redis; by default in the user's data folder: 存放账本、报表和自带 Redis 的目录；默认在用户的数据目录下
The longest ordinary message; 0 is unlimited: 普通消息最多多少字；0 表示不限
The longest reply asked for: 回复的最大长度
The longest that a burst keeps its answer waiting: 连发消息时，回答最多等多久
The lowest level that earns the hotline: 从哪个风险等级开始发热线
The model found nothing in them for a topic page.: 模型没有从中找到适合写成主题页的内容。
The model that replies: 用来回复的模型
The model's answer could not be read, twice. Try again later.: 模型连续两次的回答都读不懂，请稍后再试。
The most history sent with a turn, in characters: 每轮对话最多带多少字的聊天记录
The most passages in all that adding a document may lead to: 添加文件之后，全部资料最多可以有多少段
The most to spend in one Beijing day, in CNY; 0 is unlimited: 每天（北京时间）最多花多少元；0 表示不限
The most to spend in one calendar month, in CNY; 0 is unlimited: 每个自然月最多花多少元；0 表示不限
The official bot is not online. The gateway's log says why.: 官方机器人不在线，原因见网关的日志。
The official bot needs both --official-app-id and --official-secret.: 官方机器人需要同时填 --official-app-id 和 --official-secret。
The official bot sees no QQ numbers. Once it runs, add each teacher with `owl staff invite`.: 官方机器人看不到 QQ 号。启动之后，请用 `owl staff invite` 逐个添加老师。
The only hosts that pictures are fetched from, each as host or host:port: 只从这些主机下载图片，写成 host 或 host:port
The page {title} links to {target}, which has nothing in force.: “{title}”页链接到“{target}”，但那一页没有生效的内容。
The persona that answers unless another is chosen: 默认使用的人设
The platform cannot be reached. Check the network and OWL_QQ_OFFICIAL__BASE_URL.: 连不上平台。请检查网络和 OWL_QQ_OFFICIAL__BASE_URL。
The platform has banned this bot.: 这个机器人被平台封禁了。
The platform rejects OWL_QQ_OFFICIAL__APP_ID or __SECRET. Copy them again.: 平台不认 OWL_QQ_OFFICIAL__APP_ID 或 __SECRET，请重新复制。
The platform's API, which gives the token too: 平台的接口地址，令牌也从这里获取
The preset needs --small-api-key; without it there would be no second opinion.: 这个预设需要 --small-api-key，否则就没有第二意见了。
The provider cannot be reached. Check the base URL and the network.: 连不上服务商。请检查接口地址和网络。
The provider has a fault of its own ({reason}). Try again later.: 服务商自己出了故障（{reason}），请稍后再试。
The provider rejects the API key. Copy it again.: 服务商不认这个 API 密钥，请重新复制。
The provider rejects the API key. Copy it again. It may also lack access to this model or region.: 服务商不认这个 API 密钥，请重新复制。也可能是它没有这个模型或地区的权限。
The provider rejects the request. Check the model's name, the profile and the extra body.: 服务商拒绝了请求。请核对模型名称、profile 和附加字段。
The provider says that the account is over its rate or quota.: 服务商说这个账户超出了频率或用量限制。
The provider's account has no balance left. Top it up.: 服务商账户没有余额了，请充值。
The provider's balance that sets off an alarm: 服务商余额低于多少时告警
The provider's moderation refused a greeting.: 一句问候被服务商的审核拒绝了。
The quiet after which facts are extracted: 安静多久之后整理要记下的事
The quiet that ends a burst; 0 answers at once: 停顿多久算是说完了；0 表示马上回答
The school's own contact, added to the hotline: 学校自己的联系方式，会附在热线后面
The number for texting the police, such as 12110; set it only if it works where you are: 短信报警号码，比如 12110；确认当地能用再填
The search key; unset = the chat key, if it is for the same address: 搜索用的密钥；地址和聊天相同时可以不填
The services that this container runs, whose secrets it holds; compose sets it: 这个容器运行哪些服务、持有它们的密钥；由 compose 设置
'The teacher''s QQ would show:': 值班老师的 QQ 会收到：
The token that OWL and NapCat share; generated when unset: OWL 和 NapCat 共用的令牌；不填会自动生成
The webhook in {name} is not an Apprise URL, such as wecombot://KEY.: '{name} 的写法不对。请填企业微信、钉钉或飞书群机器人的网址，或者 wecombot://密钥 这样的形式。'
'The webhook in {name} failed: {why}.': '{name}没有发成功：{why}。'
The whole call, retries included: 一次调用最多等多久，重试也算在内
Their port; 0 takes any free one: 对应的端口；0 表示任选一个空闲的
There is no API key, so she cannot chat, and answers ordinary messages with fixed lines.: 还没有 API 密钥，她没法真正聊天，普通消息只会得到固定的回复。
There is no draft, and nothing new was drafted.: 现在没有草稿。
There is no such address or model. Check the base URL, which usually ends in /v1, and the model's name.: 没有这个地址或模型。请核对接口地址（通常以 /v1 结尾）和模型名称。
There is no such document.: 没有这份文件。
There is nobody to page. Set OWL_SAFETY__ON_CALL.: 没有可以呼叫的人。请设置 OWL_SAFETY__ON_CALL。
'These pages are pictures, and were not read: {pages}.': 第 {pages} 页是图片，没有读取。
'These two disagree, and their dates do not settle it:': 下面两条说法不一样，从日期分不出新旧：
'These work without one: noticing a crisis and giving the hotline (try 我不想活了), and /help.': 没有密钥也能用的：识别危机并给出热线（可以试试“我不想活了”），以及 /help。
This Redis is in cluster mode, which OWL cannot use.: 这个 Redis 是集群模式，OWL 用不了。
This Redis is version {version}. OWL needs 7.0 or later, without which erasure fails.: 这个 Redis 的版本是 {version}。OWL 需要 7.0 或更新的版本，否则删不干净数据。
This host's address is not on the bot's IP whitelist. Add it on the platform.: 这台服务器的 IP 不在机器人的白名单里，请到平台上添加。
This looks like a list of students. Once it is added, any student can ask her about anyone in it.: 这像是一份学生名单。添加之后，任何学生都可以向她打听里面的任何一个人。
Turn off for a model that cannot call tools: 模型不支持工具时请关掉
Turns for everyone together in any minute, past which they queue; 0 is unlimited: 所有人每分钟合计多少轮，超出的排队；0 表示不限
Turns for one person in any 24 hours; 0 is unlimited: 每人 24 小时内多少轮；0 表示不限
Turns for one person in any minute, past which messages gather; 0 is unlimited: 每人每分钟多少轮，超出的消息合并回答；0 表示不限
Type a message, or /help. Ctrl-D leaves.: 输入消息或 /help，按 Ctrl-D 退出。
Uncached and output tokens in one turn, after which she must answer: 每轮对话用掉多少 token 之后必须给出回答
'Under compose, alerts reach a phone only once an ALERT_ setting is filled in: docs/monitoring.md.': 用 compose 部署时，要填一项 ALERT_ 开头的设置，告警才会发到手机上，见 docs/monitoring.md。
Unpacked, it is larger than {unpacked} MB. Remove its pictures, or split it.: 文件解压后超过了 {unpacked} MB。请删掉图片，或者拆开。
Use it alone, without NapCat?: 只用官方机器人，不用 NapCat 吗？
What happens to friend requests; manual leaves them to you, in QQ: 怎么处理好友申请；manual 表示由你在 QQ 里手动处理
'What students call each QQ number or console login, such as {"123456": "王老师"}': '学生怎么称呼每个 QQ 号或控制台账号，比如 {"123456": "王老师"}'
The teacher's QQ and phone are shown below. Ctrl-C stops the demo and deletes its data.: 老师的 QQ 和手机会收到什么，会显示在下面。按 Ctrl-C 结束演示，数据随之删除。
"The teacher's phone would ring, even on silent:": 老师的手机会响起来，静音时也会响：
Where /healthz, /metrics, the console and web chat listen: /healthz、/metrics、控制台和网页聊天监听的地址
Where NapCat connects, at /onebot/v11/ws: 等待 NapCat 连接的地址，路径是 /onebot/v11/ws
Where `owl privacy verify` finds Redis's files; unset, it asks Redis: '`owl privacy verify` 到哪里找 Redis 的文件；不填就问 Redis'
Where added documents are kept; unset = owl-uploads in that folder or the data folder: 上传的文件放在哪里；不填就放在资料文件夹或数据目录下的 owl-uploads 里
Which stands?: 以哪一条为准？
Without one she answers from local lines; any word will do for a keyless server: API 密钥；不填她就只用内置的话回答，不需要密钥的服务随便填一个词
'Wrote {path}: {names}.': 已写入 {path}：{names}。
Your own Redis; unset, OWL starts a private one: 你自己的 Redis；不填的话 OWL 会自己启动一个
Your persona folders, searched before the bundled ones; unset is ./personas: 你的人设目录，优先于内置人设；不填就是 ./personas
'`owl init` or OWL_LLM__API_KEY gives her one.': 密钥可以用 `owl init` 填写，或者设置 OWL_LLM__API_KEY。
'`scripts/demo` or `owl demo` shows the console and a hand-over to a teacher, with no key.': 运行 `scripts/demo` 或 `owl demo`，不用密钥就能看到控制台和老师接手的全过程。
a QQ number is digits only: QQ 号只能是数字
a QQ number is digits only, and an openid is 16 to 64 letters and digits: QQ 号只能是数字，openid 是 16 到 64 位字母和数字
a key has no spaces or Chinese characters; copy it again: 密钥里不会有空格或汉字，请重新复制
added as {id}.: 已添加，编号 {id}。
books.md is the shelf of books. Put it in the knowledge folder itself.: books.md 是书架，请直接放进资料文件夹。
channels: 聊天渠道
chat model: 聊天模型
crisis rules: 危机规则
data folder: 数据目录
The host's clock jumped by {seconds} s within the last day. Check that it is right now.: 过去一天里，服务器的时间跳了 {seconds} 秒。请确认现在的时间是对的。
is not a folder: 不是文件夹
clock: 时钟
disk: 磁盘
each must be a site with no path or wildcard, such as https://school.example: 每一项都要是不带路径和通配符的网站，比如 https://school.example
each must be an IP address or a network, such as 10.0.0.0/8: 每一项都要是 IP 地址或网段，比如 10.0.0.0/8
entry {number} of OWL_SAFETY__{setting}: OWL_SAFETY__{setting} 的第 {number} 项
erasure: 删除数据
fail: 故障
fallback: 备用模型
give each server either a command or a url: 每个服务要填 command 或 url 中的一个
handed to QQ; ask each person whether it arrived: 已交给 QQ，请逐个确认是否收到
is nested too deeply: 嵌套太深了
'is not valid TOML: {error}': 不是有效的 TOML：{error}
it is not written as it should be ({why}): 写法不对（{why}）
it must be a number: 要填数字
it must be a whole number: 要填整数
it must be an address that starts with http:// or https://: 要填以 http:// 或 https:// 开头的地址
it must be an address that starts with ws:// or wss://: 要填以 ws:// 或 wss:// 开头的地址
it must be at least {ge}: 不能小于 {ge}
it must be at most {le}: 不能大于 {le}
it must be less than {lt}: 要小于 {lt}
it must be more than {gt}: 要大于 {gt}
it must be one of {expected}: 只能是 {expected} 中的一个
it must be true or false: 要填 true 或 false
its length must be at least {min_length}: 长度至少是 {min_length}
its length must be at most {max_length}: 长度最多是 {max_length}
knowledge: 知识库
listener: 监听地址
no known limit: 上限未知
not added.: 没有添加。
not running; `owl up` starts them: 没有在运行，用 `owl up` 启动
nothing new: 没有新内容
'off: she says she can''t see them; ocr: reads text locally; vision: a model looks': 怎么处理图片：off 是说看不了，ocr 是在本机识别文字，vision 是交给模型看
official QQ bot: QQ 官方机器人
'ok  ': 正常
on call: 值班
online: 在线
personas: 人设
pictures: 图片
prices: 价格
running: 在运行
secrets: 密钥
services: 服务
settings: 设置
small model: 小模型
streams: 消息队列
test page: 测试呼叫
the environment: 环境变量
the platform takes its credentials: 平台接受了这组凭据
the webhook in {name} took it: '{name}已经收下'
tools and skills: 工具和技能
turned on: 已开启
until {day}: 有效至 {day}
usable: 可以用
version {version}: 版本 {version}
warn: 注意
web chat: 网页聊天
web chat presets: 网页聊天的预设问题
write each line as NAME=value: 每一行都要写成 名称=值
write it as JSON, such as {example}: 请写成 JSON，比如 {example}
write it as redis://:password@host:6379, or with rediss, unix or redis+sentinel: 请写成 redis://:密码@主机:6379，也可以用 rediss、unix 或 redis+sentinel
your answers: 你的回答
'{account} cannot be paged until a OneBot end connects.': OneBot 协议端连上之前，呼叫不到 {account}。
'{account} cannot be paged: its QQ channel is turned off.': 呼叫不到 {account}：它所在的 QQ 渠道没有启用。
'{count} dead letters. See `owl dead-letters`.': 有 {count} 条消息处理失败，见 `owl dead-letters`。
'{fault}': 加载不了，请按后面的提示修改：{fault}
'{figures} is in the document, but not in the cited sentences:': 原文里有 {figures}，但不在所引的句子里，请核对：
'{folder} cannot be written ({why}). Set OWL_KNOWLEDGE__UPLOADS_DIR.': 写不了 {folder}（{why}）。请设置 OWL_KNOWLEDGE__UPLOADS_DIR。
'{free} MB free of {all} MB': 剩余 {free} MB，共 {all} MB
'{model} answers a real request': '{model} 能正常回答'
? '{model} has no price, so it counts at the dearest rate. Put its CNY per million tokens in OWL_BILLING__PRICES_FILE, like `{example}`.'
: 不知道 {model} 的价格，暂时按最贵的算。请把每百万 token 多少元写进 OWL_BILLING__PRICES_FILE，比如 `{example}`。
'{name} (in {source})': '{name}（来自 {source}）'
'{name} API key': '{name} 的 API 密钥'
'{path} is read-only. Mend that, or set OWL_DATA_DIR.': '{path} 是只读的。请修改权限，或者设置 OWL_DATA_DIR。'
'{qq} by QQ, {hooks} by webhook': QQ {qq} 人，webhook {hooks} 个
'{question} (Enter skips)': '{question}（直接回车跳过）'
'{setting} is not a setting. {mend}': 没有 {setting} 这项设置。{mend}
'{setting}: {problem}.': '{setting}：{problem}。'
'{subject}: {text}': '{subject}：{text}'
'{title} ({id}) expired on {day}, and is no longer used. Its pages: {pages}': 《{title}》（{id}）已于 {day} 过期，不再使用。涉及的主题页：{pages}
'{used} MB used of {limit}': 已用 {used} MB / {limit}
"The passphrase that backups are encrypted with; unset, OWL makes one": "加密备份用的密钥；不填则由 OWL 生成"
"Where nightly backups are kept; unset, in the data folder": "每晚的备份存在哪里；不填则在数据目录里"
"How many nightly backups are kept; 0 takes none": "每晚的备份保留几份；0 表示不自动备份"
"The Beijing hour at which the nightly backup is taken": "每晚几点备份（北京时间）"
"The key of your backups is {key}": "备份密钥是 {key}"
"Write this key down, and keep it away from this host. No backup can be restored without it.": "请把这个密钥抄下来，保存在这台服务器以外的地方。没有它，任何备份都恢复不了。"
"Backups are encrypted with a key that OWL made, and are of no use without it. Run `owl backup --show-key`, and write it down.": "备份用 OWL 生成的密钥加密，没有它就恢复不了。请运行 `owl backup --show-key`，把密钥抄下来。"
"LOST: Redis has lost its data, cases included. Run `owl restore`, which keeps what has arrived since.": "已丢失：Redis 里的数据不见了，包括个案。请运行 `owl restore`，丢失之后的新消息会保留。"
"The newest, {name}, is old or incomplete. `owl backup` says why.": "最新的一份（{name}）太旧或不完整。运行 `owl backup` 可以看到原因。"
The newest, {name}, is dated in the future. Check the host's clock.: 最新的备份 {name} 的日期比现在还晚，请检查服务器的时间。
"the newest is {name}": "最新的一份是 {name}"
"Those that nothing else sets are read from {path}.": "别处没有填写的设置，从 {path} 读取。"
"backups": "备份"
"Redis data": "Redis 数据"
