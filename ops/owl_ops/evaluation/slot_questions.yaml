# How a reply asks for a fact, for `not_asked`. A slot that is not here is judged by the request alone.
name: 怎么称呼|叫什么名字|你叫什么|该叫你什么|怎么叫你
grade: 几年级|高几|哪个年级|什么年级
interests: 有什么爱好|有什么兴趣|平时喜欢做什么|平时喜欢干什么
