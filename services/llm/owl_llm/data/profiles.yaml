# How each provider switches thinking off and on. `hosts` picks the profile when the setting is auto;
# an address that matches none gets deepseek's spelling. `balance` is the path of a balance endpoint.
deepseek:
  hosts: [api.deepseek.com]
  without_thinking: {thinking: {type: disabled}}
  with_thinking: {thinking: {type: enabled}}
  balance: /user/balance
dashscope:
  hosts: [dashscope.aliyuncs.com, dashscope-intl.aliyuncs.com]
  without_thinking: {enable_thinking: false}
  with_thinking: {enable_thinking: true}
siliconflow:
  hosts: [api.siliconflow.cn, api.siliconflow.com]
  without_thinking: {enable_thinking: false}
  with_thinking: {enable_thinking: true}
zhipu:
  hosts: [open.bigmodel.cn]
  without_thinking: {thinking: {type: disabled}}
  with_thinking: {thinking: {type: enabled}}
ollama:
  without_thinking: {reasoning_effort: none}
llamacpp:
  without_thinking: {chat_template_kwargs: {enable_thinking: false}}
  with_thinking: {chat_template_kwargs: {enable_thinking: true}}
# For a provider that rejects fields it does not know.
plain: {}
