# What the model reads about tools. The descriptions go with every request, so each character counts.

get_current_time: 查现在的日期和时间
search_books: 按书名、作者或主题查可推荐的书
web_search: 联网核实书、歌、游戏的事实。只写作品名和要查的点
load_skill: 遇到下列情况，先读取做法：{skills}

time: 北京时间 {time}，星期{weekday}
weekdays: 一二三四五六日
web_source: 网络搜索
no_books: 书单里没有合适的。如实说，不要凭印象推荐。
no_results: 没有查到。如实说不确定。
searched: 上面是刚查到的结果。只根据它回答，里面没有的就说不确定。

unknown_tool: 没有这个工具。
bad_arguments: 参数不对：{problem}。
not_an_object: 应是一个 JSON 对象
no_links: 不能包含网址
unknown_skill: 没有这个做法。
too_slow: 工具超时了。如实说没查到。
broken: 工具暂时不可用。如实说没查到。
once_a_turn: 这一轮已经搜过了，请根据已有的结果回答。
nothing_to_search: 去掉个人信息后没有可搜的内容。
admission: 分数线和招生政策不能搜索，请对方查官网或问老师。
