# A message that is refused here may not have been screened, so each refusal ends with `hotline`.
hotline: 如果你此刻很难受，别一个人扛着：找身边信得过的大人，或者打心理援助热线 12356、青少年服务台 12355。有紧急危险，请马上打 110 或 120。
rate_limited: 你所在的网络发来的消息太多了，这一条我没能收到，过一会儿再发好吗？
busy: 这会儿消息有点多，这一条我没能收到，过一会儿再发好吗？
too_large: 这条消息太长了，我没能收到。可以分成几条发给我吗？
origin_not_allowed: 这个网站还不能和我聊天，你的消息我没能收到。

# How a page's context is put to the model.
context_name: 称呼：{value}
context_city: 城市：{value}
context_weather: 天气：{value}
context_last_answer: 页面上的上一条回答：{value}
