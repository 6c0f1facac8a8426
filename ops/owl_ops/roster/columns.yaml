# What schools call each column. Patterns match a heading without its spaces and punctuation, in lower case.
# The first that matches wins, so a parent's QQ is never taken for the student's.
ignored: '(家长|监护|联系人|亲属|父|母|爸|妈|班主任|老师).*(qq|openid|邮箱|微信|身份证|单位|职业|住址|地址|学历)|qq(群|邮箱|昵称|名)|群'
account: 'qq|扣扣|openid'
teacher: '班主任'
guardian: '家长|监护|父亲|母亲|父母|爸爸|妈妈|联系人|紧急联系|亲属'
name: '^(学生|同学|考生)?的?(姓名|名字)(必填)?$|^(学生|name|studentname)$'
class_name: '^(所在|现|新|行政|学生|年级)?(班级|班别|班号|班)(名称|必填)?$|^class$'
grade: '^(所在)?年级(名称)?$|^grade$'
# It belongs to the teacher or guardian whose column stands just before it.
phone: '^(联系)?(电话|手机|方式)(号码?)?\d?$|^(与学生的?)?关系$'
