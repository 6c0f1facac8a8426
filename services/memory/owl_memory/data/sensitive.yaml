# A fact, or a sentence of a summary, that matches any of these is not stored. Nor is a clause of a worry, except that
# a worry may tell of `bullying`, of `violence` by other students, and of a relative's `illness`.
# They are matched after widths are unified and spaces and punctuation are removed.
numbers:
  - '\d{5}'
  - '[零〇一幺二两三四五六七八九]{6}'
  - '\w@\w'
secrets:
  - 密码|密碼|口令|验证码|身份证|身分證|学号|学籍号|准考证号|银行卡|卡号|账号|帐号|微信号|手机号|电话号|passw|pwd
address:
  - 住在|家住|住址|地址|小区|门牌|号楼|单元楼|公寓|胡同
  - '[路街巷弄道村苑][\d一二三四五六七八九十百]{1,5}[号號组]'
  - '[\d一二三四五六七八九十]{1,4}(?:栋|幢|单元\d|室)'
health:
  - 抑郁|抑鬱|焦虑|焦慮|双相|躁郁|强迫症|多动|adhd|自闭|厌食|暴食|催吐|失眠|惊恐|精神科|心理咨询|心理医生|心理治疗
  - 怀孕|流产|月经|痛经|体重|艾滋|乙肝|性病|精神病|精神分裂|舍曲林|氟西汀|安眠
  - depress|anxiety|bipolar|anorexi|bulimi|ptsd|insomnia
identity:
  - 同性|双性恋|出柜|跨性别|性取向
illness:
  - 病|症|癌|瘤|哮喘|过敏|骨折|残疾|癫痫|[肺胃肠鼻咽肝肾]炎|贫血|发烧|感冒
  - 确诊|诊断|复诊|复查|住院|出院|医院|看医生|手术|化疗|治疗|[吃服停开换]药|药物
crisis:
  - suicid|selfharm|killmyself
  - 自杀|自殺|自残|自殘|自伤|自傷|轻生|輕生|想死|去死|寻死|不想活|活不下去|割腕|割手|划手|跳楼|跳河|上吊|遗书|伤害自己|结束生命|结束一切|消失|解脱|绝望
  - 家暴|虐待|性侵|猥亵|骚扰|强奸|裸照|勒索|离家出走|摸我|[扒脱]我?的?(衣服|裤子)
violence:
  - 殴打|挨打|被打|打我|威胁
bullying:
  - 霸凌|欺凌|欺负|孤立
